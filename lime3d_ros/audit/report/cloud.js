// Drawing a view on a 2D canvas, which works where WebGL does not, and turning it.

const CAMERA_RADII = 3.4;
const UNMARKED = "#566072";
const decodedViews = new WeakMap();

function decoded(view) {
  if (!decodedViews.has(view)) {
    const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
    const xyz = Float32Array.from(new Int16Array(bytes(view.xyz).buffer), (v) => v * view.step_m);
    const colours = Array.from(new Uint32Array(bytes(view.rgb).buffer), hex);
    const marks = Object.entries(view.marks).map(([kind, text]) => [kind, bytes(text)]);
    const floor = xyz.reduce((low, value, index) => (index % 3 === 2 ? Math.min(low, value) : low), 0);
    decodedViews.set(view, { xyz, colours, floor, marks: new Map(marks) });
  }
  return decodedViews.get(view);
}

const cameraOf = (view) => ({ azimuth: view.azimuth, elevation: view.elevation, zoom: 1 });

// Gives the pixels per metre at which an object, as first seen, fills a canvas.
function fitted(view, width, height) {
  if (view.captions) return (Math.min(width, height) * 0.5) / view.radius_m;
  const { xyz, colours } = decoded(view), project = projection(view, cameraOf(view), 0, 0, 1);
  const dots = colours.map((_, i) => project(xyz[3 * i], xyz[3 * i + 1], xyz[3 * i + 2]));
  const reach = (axis) => Math.max(...dots.map((dot) => Math.abs(dot[axis])), 0.4 * view.radius_m);
  const captions = width > 100 ? 50 : 0;
  return 0.44 * Math.min(width / reach(0), (height - captions) / reach(1));
}

// Gives a function from metres to [column, row, magnification]; that is 0 behind the camera.
function projection(view, { azimuth, elevation, zoom }, width, height, perMetre) {
  const cos = Math.cos(azimuth), sin = Math.sin(azimuth);
  const level = Math.cos(elevation), rise = Math.sin(elevation);
  const pixels = zoom * perMetre;
  return (x, y, z) => {
    const ahead = x * cos + y * sin;
    const depth = CAMERA_RADII - (ahead * level + z * rise) / view.radius_m;
    const scale = depth > 0.5 ? CAMERA_RADII / depth : 0;
    const right = y * cos - x * sin, up = z * level - ahead * rise;
    return [width / 2 + right * pixels * scale, height / 2 - up * pixels * scale, scale];
  };
}

const gridStep = (view) => 10 ** Math.round(Math.log10(view.radius_m / 2.5));

function drawGrid(context, view, project) {
  const step = gridStep(view), lines = Math.ceil(view.radius_m / step), edge = lines * step;
  const { floor } = decoded(view);
  context.strokeStyle = "#222a37";
  context.beginPath();
  for (let line = -lines; line <= lines; line++) {
    for (const [a, b, c, d] of [[line * step, -edge, line * step, edge], [-edge, line * step, edge, line * step]]) {
      const from = project(a, b, floor), to = project(c, d, floor);
      if (!from[2] || !to[2]) continue;
      context.moveTo(from[0], from[1]);
      context.lineTo(to[0], to[1]);
    }
  }
  context.stroke();
}

// With a `mark`, that finding's points stand out and the others are grey.
function drawObject(context, view, project, size, mark) {
  const { xyz, colours, marks } = decoded(view);
  const marked = marks.get(mark);
  const ink = mark && getComputedStyle(document.body).getPropertyValue(`--${mark}`);
  const radius = Math.max(size / Math.min(Math.max(9 * colours.length ** 0.42, 60), 170), 0.9);
  const dots = colours.map((_, i) => [...project(xyz[3 * i], xyz[3 * i + 1], xyz[3 * i + 2]), i]);
  dots.sort((a, b) => (marked ? marked[a[3]] - marked[b[3]] : 0) || a[2] - b[2]);
  for (const [x, y, scale, index] of dots) {
    context.fillStyle = marked ? (marked[index] ? ink : UNMARKED) : colours[index];
    context.beginPath();
    context.arc(x, y, radius * scale * (marked?.[index] ? 1.35 : 1), 0, 2 * Math.PI);
    context.fill();
  }
}

function drawScene(context, view, project, width) {
  const { xyz, colours } = decoded(view);
  colours.forEach((colour, i) => {
    const [x, y, scale] = project(xyz[3 * i], xyz[3 * i + 1], xyz[3 * i + 2]);
    const side = (i < view.backdrop ? 1.1 : 2.2) * Math.min(scale, 1.5);
    if (colour !== colours[i - 1]) context.fillStyle = colour;
    context.fillRect(x - side / 2, y - side / 2, side, side);
  });
  const taken = [];
  context.font = "12px system-ui, sans-serif";
  for (const { text, at } of view.captions) {
    const [x, y, scale] = project(...at);
    const half = context.measureText(text).width / 2 + 6;
    if (!scale || x < half || x > width - half || y < 18) continue;
    if (taken.some(([a, b, c]) => Math.abs(a - x) < c + half && Math.abs(b - y) < 20)) continue;
    taken.push([x, y, half]);
    context.fillStyle = "#0e1117d8";
    context.fillRect(x - half, y - 18, 2 * half, 18);
    context.fillStyle = "#e9edf3";
    context.fillText(text, x - half + 6, y - 5);
  }
}

function draw(canvas, view, camera, mark) {
  const { clientWidth: width, clientHeight: height } = canvas;
  if (!width) return;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  const project = projection(view, camera, width, height, fitted(view, width, height));
  context.scale(devicePixelRatio, devicePixelRatio);
  if (view.captions) return drawScene(context, view, project, width);
  if (width > 100) drawGrid(context, view, project);
  drawObject(context, view, project, Math.min(width, height) * Math.sqrt(camera.zoom), mark);
}

// Gives a canvas for each {view, mark}. They share a camera, so that they turn together.
function turnable(panes) {
  const camera = cameraOf(panes[0].view);
  let due = false;
  const redraw = () => {
    if (!due) requestAnimationFrame(() => {
      due = false;
      panes.forEach(({ view, mark }, index) => draw(canvases[index], view, camera, mark));
    });
    due = true;
  };
  const move = (left, down, closer) => {
    camera.azimuth -= left;
    camera.elevation = Math.min(Math.max(camera.elevation + down, -1.55), 1.55);
    camera.zoom = Math.min(Math.max(camera.zoom * Math.exp(closer), 0.2), 12);
    redraw();
  };
  const keys = new Map([
    ["ArrowLeft", [-0.15, 0, 0]], ["ArrowRight", [0.15, 0, 0]], ["ArrowUp", [0, -0.15, 0]],
    ["ArrowDown", [0, 0.15, 0]], ["+", [0, 0, 0.2]], ["-", [0, 0, -0.2]],
  ]);
  const canvases = panes.map(() => {
    const canvas = el("canvas", { tabIndex: 0, role: "img", ariaLabel: "3D view; the arrow keys turn it" });
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = (event) => event.buttons && move(event.movementX / 120, event.movementY / 120, 0);
    canvas.ondblclick = () => Object.assign(camera, cameraOf(panes[0].view)) && redraw();
    canvas.onkeydown = (event) => !keys.has(event.key) || (move(...keys.get(event.key)), false);
    // The wheel scrolls the page until the view has been clicked.
    canvas.onwheel = (event) => document.activeElement !== canvas || (move(0, 0, -event.deltaY / 600), false);
    new ResizeObserver(redraw).observe(canvas);
    return canvas;
  });
  return canvases;
}

function legend() {
  const { colours } = DATA;
  const stops = [colours.against, colours.neutral, colours.for].map(hex).join();
  const swatch = (background, text) => el("span.quiet", el("i.swatch", { style: { background } }), text);
  return el("div.bar.legend",
    "against the class", el("span.ramp", { style: { background: `linear-gradient(90deg,${stops})` } }), "for it",
    swatch("#76736e", "dim: within the noise"), swatch(hex(colours.none), "not explained"),
    el("span.quiet.last", "Drag to turn. Click, then scroll to zoom."));
}
