// Findings over time. Clicking or dragging chooses the frames that the list shows.

function timelinePanel(filter, changed) {
  const { bins, bin_frames } = DATA.timeline;
  const buttons = bins.map((bin, index) => el("button.bin", { tabIndex: bins.length > 40 && index % 6 ? -1 : 0 }));
  const scale = el("small");
  const reset = el("button.reset.last", { onclick: () => choose(null) });
  let anchor = 0;

  function choose(range) {
    filter.frames = range && [Math.min(...range) * bin_frames, (Math.max(...range) + 1) * bin_frames];
    changed();
  }

  buttons.forEach((button, index) => {
    button.classList.toggle("first", index > 0 && bins[index].recording !== bins[index - 1].recording);
    button.onpointerdown = () => choose([(anchor = index), index]);
    button.onpointerenter = (event) => event.buttons && choose([anchor, index]);
    button.onclick = (event) => event.detail || choose([index, index]);
  });

  function update() {
    // Each object counts once, under its worst finding, unless one kind is chosen.
    const keys = KINDS.has(filter.kind) ? [[filter.kind, `any_${filter.kind}`]] : [...KINDS.keys()].map((k) => [k, k]);
    const stacks = bins.map(({ counts }) => keys.map(([kind, key]) => [kind, (counts[key] ?? 0) / counts.frames]));
    const tallest = Math.max(...stacks.map((stack) => stack.reduce((sum, [, n]) => sum + n, 0)));
    const round = (number) => Number(number.toFixed(1));
    const [first, end] = (filter.frames ?? [0, Infinity]).map((frame) => frame / bin_frames);
    buttons.forEach((button, index) => {
      const stack = stacks[index].filter(([, n]) => n);
      button.replaceChildren(...stack.map(([kind, n]) => el("i", { kind, style: { height: `${(100 * n) / tallest}%` } })));
      button.title = [moment(bins[index]), ...stack.map(([kind, n]) => `${KINDS.get(kind)[0]}: ${round(n)}`)].join("\n");
      button.classList.toggle("outside", index < first || index >= end);
    });
    scale.textContent = `objects with findings per frame, up to ${round(tallest)}. Click or drag to choose a time.`;
    reset.style.visibility = filter.frames ? "visible" : "hidden";
    reset.textContent = filter.frames ? `${moment(bins[first])} to ${moment(bins[end - 1])} ×` : "×";
  }

  const stride = Math.ceil(bins.length / 6), ticks = [...bins.keys()].filter((index) => index % stride === 0);
  const gridTemplateColumns = ticks.map((index) => `minmax(0, ${Math.min(stride, bins.length - index)}fr)`).join(" ");
  const element = el("section.panel.timeline",
    el("div.bar", el("h2", "Timeline"), scale, reset),
    el("div.bins", buttons),
    el("div.axis", { style: { gridTemplateColumns } }, ticks.map((index) => el("small", moment(bins[index])))));
  return { element, update };
}
