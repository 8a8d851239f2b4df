// Three planes of a scan with a map over them. reports/viewer.py describes the data.
async function startViewer(section) {
  const ZOOM = 4;
  const data = JSON.parse(section.querySelector("script").textContent);
  const unpack = async (text) => {
    const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Uint8Array(await new Response(stream).arrayBuffer());
  };
  const scan = await unpack(data.scan);
  for (const map of Object.values(data.maps)) map.voxels = await unpack(map.voxels);

  const greys = Array.from({ length: 1024 }, (_, at) => (at % 4 === 3 ? 255 : at >> 2));
  const chosenMap = () => data.maps[section.querySelector("[name=map]:checked").value];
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

  function draw() {
    const map = chosenMap();
    const at = planes.map((plane) => plane.slider.valueAsNumber);
    const step = data.mapStep;
    section.querySelector(".empty").hidden = !map.empty;
    for (const plane of planes) {
      const pen = plane.canvas.getContext("2d");
      pen.setTransform(ZOOM, 0, 0, -ZOOM, 0, plane.canvas.height); // in voxels, from the bottom left
      pen.imageSmoothingQuality = "high";
      pen.globalAlpha = 1;
      pen.drawImage(cut(scan, data.shape, plane, at[plane.axis], greys), 0, 0);
      pen.globalAlpha = section.querySelector("[name=opacity]").valueAsNumber;
      const heat = cut(map.voxels, data.mapShape, plane, Math.round(at[plane.axis] / step), data.colours);
      pen.drawImage(heat, (1 - step) / 2, (1 - step) / 2, heat.width * step, heat.height * step);
      pen.globalAlpha = 0.55;
      pen.fillStyle = "#56b4e9";
      pen.fillRect(at[plane.across] + 0.35, 0, 0.3, data.shape[plane.up]);
      pen.fillRect(0, at[plane.up] + 0.35, data.shape[plane.across], 0.3);
    }
  }

  function goToPeak() {
    for (const plane of planes) plane.slider.value = chosenMap().peak[plane.axis];
    draw();
  }

  for (const { box, axis, across, up, canvas, slider } of planes) {
    slider.max = data.shape[axis] - 1;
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
  section.oninput = (event) => (event.target.name === "map" ? goToPeak() : draw());
  const scale = new ImageData(Uint8ClampedArray.from(data.colours), 256, 1);
  section.querySelector(".scale canvas").getContext("2d").putImageData(scale, 0, 0);
  goToPeak();
  section.dataset.ready = "";
}
