// The figures below the findings: classes, confusion, recordings and settings.

function tablePanel(title, note, head, rows, selector = "table") {
  const cell = (value) => (value instanceof Node ? value : el("td", typeof value === "number" ? whole(value) : value));
  return el("section.panel", el("div.bar", el("h2", title), el("small", note)),
    el("div.scroll", el(selector,
      el("tr", head.map((name) => el("th", name))),
      rows.map((row) => el("tr", row.map(cell))))));
}

function shaded(count, total, kind) {
  const background = `color-mix(in srgb, var(--${kind}) ${Math.round((45 * count) / total)}%, transparent)`;
  return count ? el("td", { style: { background }, title: percent(count / total) }, whole(count)) : el("td.quiet", "·");
}

function classesPanel({ classes, shares }) {
  const kinds = [...KINDS.keys()].filter((kind) => shares[kind] !== null);
  const rows = Object.entries(classes).sort(([, a], [, b]) => b.objects - a.objects);
  return tablePanel("Findings by label", "an object counts once per frame",
    ["Label", "Objects", ...kinds.map((kind) => KINDS.get(kind)[0])],
    rows.map(([name, counts]) => [name, counts.objects, ...kinds.map((kind) => shaded(counts[kind], counts.objects, kind))]));
}

function confusionPanel({ confusion }) {
  const rows = Object.entries(confusion).map(([truth, labels]) => [truth, new Map(Object.entries(labels))]);
  const names = [...new Set([...rows.map(([truth]) => truth), ...rows.flatMap(([, labels]) => [...labels.keys()])])];
  return rows.length > 0 && tablePanel("Against ground truth", "a row per true class, a column per label", ["Truth", ...names],
    rows.map(([truth, labels]) => {
      const total = [...labels.values()].reduce((sum, count) => sum + count);
      return [truth, ...names.map((name) => shaded(labels.get(name), total, name === truth ? "accent" : "wrong"))];
    }));
}

function recordingsPanel({ recordings }) {
  return tablePanel("Recordings", "", ["Path", "Topic", "Frame id", "Read as", "Frames", "With truth", "State"],
    recordings.map((each) => [each.path, each.topic, each.frame_id, each.input, each.frames, each.frames_with_truth,
      each.problems.length ? "incomplete" : "complete"]), "table.plain");
}

function settingsPanel({ model, other_model, settings, lime3d_ros }) {
  const named = (each) => each && `${each.name || "shipped"} ${each.model_id}`;
  return el("details.panel", el("summary", "Model and settings"),
    facts([["Model", named(model)], ["Other model", named(other_model)], ["lime3d_ros", lime3d_ros]]),
    facts(Object.entries(settings)));
}
