// Users' text reaches the page only as text nodes, never as markup.
export const $ = (id) => document.getElementById(id);

export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

// Adds a row of texts or elements to a table's body.
export function addRow(body, cells) {
  const row = body.insertRow();
  for (const content of cells) row.insertCell().append(content);
  return row;
}
