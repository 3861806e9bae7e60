// The page from top to bottom. Without a summary it shows one cloud, not an audit.

function auditHeader({ frames, objects, with_findings, shares, complete, gates, model_id, other_model, recordings }) {
  const more = recordings.length > 3 ? ` and ${whole(recordings.length - 3)} more` : "";
  const gateTag = ({ gate, limit, measured, passed }) => el(`span.tag.${passed ? "good" : "bad"}`,
    `${spaced(gate)} ${percent(limit)}: ${passed ? "passed" : "failed"}, ${measured === null ? "nothing to measure" : percent(measured)}`);
  return el("header",
    el("div.bar", el("span.brand", "lime3d audit"), el("bdi.quiet", DATA.title + more),
      el(`span.tag.last.${complete ? "good" : "warn"}`, complete ? "All input read" : "Incomplete"), gates.map(gateTag)),
    el("h1", `${whole(with_findings)} of ${counted(objects, "label")} ${with_findings === 1 ? "needs" : "need"} a look`),
    el("p.quiet", [
      counted(frames, "frame"),
      shares.reliable !== null && `${percent(shares.reliable)} of the recognised objects' explanations are reliable`,
      `model ${model_id.slice(0, 12)}` + (other_model ? ` against ${other_model.model_id.slice(0, 12)}` : ""),
    ].filter(Boolean).join(" · ")));
}

function notice(title, sentences) {
  return sentences.length > 0 && el("section.panel.notice.warn", el("h2", title), el("ul", sentences.map((text) => el("li", text))));
}

function tilesPanel(filter, changed) {
  const { findings, shares } = DATA.summary;
  const tiles = [...KINDS].filter(([kind]) => shares[kind] !== null).map(([kind, [name, among]]) => {
    const onclick = () => { filter.kind = filter.kind === kind ? "" : kind; changed(); };
    return el("button.panel.tile", { kind, value: kind, onclick }, el("span.name", name),
      el("b", whole(findings[kind])), el("small", `${percent(shares[kind])} of ${among}`));
  });
  const update = () => tiles.forEach((tile) => { tile.ariaPressed = String(tile.value === filter.kind); });
  return { element: el("div.tiles", tiles), update };
}

function scenePanel(scene) {
  return scene && el("section.panel", el("h2", DATA.summary ? "The first frame" : "The whole cloud"),
    el("figure.scene", turnable([{ view: scene }])), legend());
}

function showPage() {
  const { summary, scene } = DATA;
  const filter = { kind: "", name: "", text: "", frames: null };
  const changed = () => panels.forEach((panel) => panel.update());
  const makers = summary ? [tilesPanel, summary.frames > 1 && timelinePanel, objectsPanel] : [objectsPanel];
  const panels = makers.filter(Boolean).map((make) => make(filter, changed));
  const elements = panels.map((panel) => panel.element);
  const parts = summary ? [
    auditHeader(summary),
    notice("Part of the input could not be read", summary.problems),
    notice("Check the input", summary.notes),
    ...elements,
    el("div.tables", classesPanel(summary), confusionPanel(summary)),
    scenePanel(scene),
    recordingsPanel(summary),
    settingsPanel(summary),
  ] : [
    el("header", el("span.brand", "lime3d explain"), el("h1", DATA.title), el("p.quiet", counted(DATA.objects, "object"))),
    scenePanel(scene),
    ...elements,
  ];
  document.title = `${DATA.title} · lime3d`;
  document.querySelector("main").append(...parts.filter(Boolean));
  changed();
}

showPage();
