// The choice of model, which lasts through reloads of this tab.
import { $, element } from "./dom.js";

let models = [];

export const chosenModel = () => models[$("model").selectedIndex];

export function listModels(served) {
  models = served;
  $("model").replaceChildren(...models.map(({ name }) => new Option(name, name, false, name === sessionStorage.model)));
  describe();
}

function describe() {
  const { name, bundle, weights, class_names, decision_rule, caveats } = chosenModel();
  const classes = Object.values(class_names).join("; ");
  sessionStorage.model = name;
  $("about-model").textContent =
    `Bundle ${bundle}, weights ${weights.slice(0, 8)}. Classes: ${classes}. ${decision_rule}`;
  $("caveats").replaceChildren(...caveats.map((textContent) => element("p", { className: "caveat", textContent })));
}

$("model").addEventListener("change", describe);
