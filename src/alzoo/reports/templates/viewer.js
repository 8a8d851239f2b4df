// Three planes of a scan with a map over them. reports/viewer.py describes the data.
async function startViewer(section) {
  const ZOOM = 4;
  const SIDES = [["left", "right"], ["posterior", "anterior"], ["inferior", "superior"]];
  const data = JSON.parse(section.querySelector("script").textContent);
  const unpack = async (text) => {
    const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Uint8Array(await new Response(stream).arrayBuffer());
  };
  const scan = await unpack(data.scan);
  for (const map of Object.values(data.maps)) map.voxels = await unpack(map.voxels);

  const greys = Array.from({ length: 1024 }, (_, at) => (at % 4 === 3 ? 255 : at >> 2));
  const planes = [...section.querySelectorAll(".plane")].map((box, axis) => {
    const [across, up] = [0, 1, 2].filter((other) => other !== axis);
    return { box, axis, across, up, canvas: box.querySelector("canvas"), slider: box.querySelector("input") };
  });

  function cut(volume, shape, { axis, across, up }, index, colours) {
    const strides = [shape[1] * shape[2], shape[2], 1];
    const picture = new ImageData(shape[across], shape[up]);
    for (let y = 0, at = 0; y < picture.height; y++) {
      for (let x = 0; x < picture.width; x++) {
        const level = volume[index * strides[axis] + x * strides[across] + y * strides[up]];
        for (let channel = 0; channel < 4; channel++) picture.data[at++] = colours[4 * level + channel];
      }
    }
    const canvas = new OffscreenCanvas(picture.width, picture.height);
    canvas.getContext("2d").putImageData(picture, 0, 0);
    return canvas;
  }

  function position(axis, index) {
    const mm = data.firstMm[axis] + index * data.spacingMm;
    return `${Math.abs(mm).toFixed(1)} mm ${mm === 0 ? "" : SIDES[axis][Number(mm > 0)]}`.trim();
  }

  function showLegend(name, map) {
    section.querySelector(".empty").hidden = !map.empty;
    for (const note of section.querySelectorAll("[data-maps]")) note.hidden = !note.dataset.maps.split(" ").includes(name);
    const [low, bar, high] = section.querySelector(".scale").children;
    [low.textContent, high.textContent] = map.ends;
    bar.getContext("2d").putImageData(new ImageData(Uint8ClampedArray.from(map.colours), bar.width), 0, 0);
  }

  function draw() {
    const name = section.querySelector("[name=map]:checked").value;
    const map = data.maps[name];
    const at = planes.map((plane) => plane.slider.valueAsNumber);
    const step = data.mapStep;
    showLegend(name, map);
    for (const plane of planes) {
      plane.slider.ariaValueText = plane.box.querySelector(".position").textContent = position(plane.axis, at[plane.axis]);
      const pen = plane.canvas.getContext("2d");
      pen.setTransform(ZOOM, 0, 0, -ZOOM, 0, plane.canvas.height); // in voxels, from the bottom left
      pen.imageSmoothingQuality = "high";
      pen.globalAlpha = 1;
      pen.drawImage(cut(scan, data.shape, plane, at[plane.axis], greys), 0, 0);
      pen.globalAlpha = section.querySelector("[name=opacity]").valueAsNumber;
      const heat = cut(map.voxels, data.mapShape, plane, Math.round(at[plane.axis] / step), map.colours);
      pen.drawImage(heat, (1 - step) / 2, (1 - step) / 2, heat.width * step, heat.height * step);
      pen.globalAlpha = 0.55;
      pen.fillStyle = "#56b4e9";
      pen.fillRect(at[plane.across] + 0.35, 0, 0.3, data.shape[plane.up]);
      pen.fillRect(0, at[plane.up] + 0.35, data.shape[plane.across], 0.3);
    }
  }

  for (const { box, axis, across, up, canvas, slider } of planes) {
    slider.max = data.shape[axis] - 1;
    slider.value = data.start[axis];
    canvas.width = data.shape[across] * ZOOM;
    canvas.height = data.shape[up] * ZOOM;
    box.style.flexGrow = canvas.width / canvas.height;
    canvas.onpointerdown = canvas.onpointermove = (event) => {
      if (event.buttons !== 1) return;
      planes[across].slider.value = Math.floor((event.offsetX / canvas.clientWidth) * data.shape[across]);
      planes[up].slider.value = Math.floor((1 - event.offsetY / canvas.clientHeight) * data.shape[up]);
      draw();
    };
  }
  section.oninput = draw;
  draw();
  section.dataset.ready = "";
}
