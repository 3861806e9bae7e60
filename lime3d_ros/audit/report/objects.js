// The list of objects, worst first, and the chosen one in 3D.

const label = (name, probability) => `${name} (${probability.toFixed(2)})`;
const worstKind = (card) => card.findings[0]?.kind ?? "sound";

function headline({ findings, record }, kind) {
  const finding = findings.find((each) => each.kind === kind) ?? findings[0];
  return finding?.sentence ?? label(record.class_name, record.probability) + (DATA.summary ? ": no finding." : "");
}

function whereabouts({ record }) {
  if (!DATA.summary) return `segment ${record.segment_id} · ${counted(record.point_count, "point")} · ${spaced(record.verdict)}`;
  return `${moment(record)} · ${counted(record.point_count, "point")}`;
}

function panesOf({ views, record }) {
  const titles = {
    fragile: `without these points: ${record.class_after_removal}`,
    ground: "what looks like ground",
  };
  const panes = views.map((view) => ({
    view,
    title: view.strongest === null ? view.title : view.title.replace(/^for /, "evidence for "),
    note: [spaced(view.verdict), view.strongest !== null && `full colour ±${view.strongest.toPrecision(2)}`],
  }));
  const marked = Object.keys(views[0].marks).map((mark) => ({ view: views[0], mark, title: titles[mark], note: [] }));
  return [...panes, ...marked];
}

function detail(card, kind) {
  const { record, findings, track, views } = card;
  const panes = panesOf(card), canvases = turnable(panes), top = headline(card, kind);
  const metres = (values) => values.map((value) => value.toFixed(1));
  const [method, clusters, samples] = views[0].effort ?? [];
  const others = findings.filter(({ sentence }) => sentence !== top);
  return [
    el("h3", top),
    ...others.map((finding) => el("p", kindTag(finding.kind), " ", finding.sentence)),
    el("div.views", panes.map(({ title, note, view }, index) => el("figure",
      canvases[index], el("figcaption", title),
      el("small", [...note, `grid ${gridStep(view)} m`].filter(Boolean).join(" · "))))),
    legend(),
    facts([
      ["Label", label(record.class_name, record.probability)],
      ["Truth", record.true_class],
      ["Other model", record.other_class && label(record.other_class, record.other_probability)],
      ["Size", `${metres(record.size).join(" × ")} m`],
      ["Position", `${metres(record.centre).join(", ")} m`],
      ["Time", DATA.summary && moment(record)],
      ["File", record.file],
      ["Stamp", !record.file && record.stamp_ns && `${record.stamp_ns} ns`],
      ["Frame", record.frame],
      ["Segment", record.segment_id],
      ["Explanation", method && `${method}, ${clusters} clusters, ${samples} samples`],
      [`Latest labels of track ${track?.id}`, track?.frames > 1 && track.labels.map(([name, n]) => `${name} ×${n}`).join(" → ")],
    ]),
  ];
}

function passes(card, filter) {
  const { record, findings, position } = card;
  const names = [record.class_name, record.true_class, record.other_class, record.class_before];
  const text = [...findings.map((each) => each.sentence), record.class_name, record.file, whereabouts(card)].join(" ");
  return (!filter.kind || worstKind(card) === filter.kind || findings.some((each) => each.kind === filter.kind))
    && (!filter.name || names.includes(filter.name))
    && (!filter.frames || (filter.frames[0] <= position && position < filter.frames[1]))
    && text.toLowerCase().includes(filter.text.trim().toLowerCase());
}

function objectsPanel(filter, changed) {
  const list = el("div.list"), chosen = el("section.panel.detail"), count = el("small");
  const thumbnails = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      draw(target, target.view, cameraOf(target.view));
      thumbnails.unobserve(target);
    }
  }, { root: list, rootMargin: "300px" });

  function row(card) {
    const canvas = el("canvas", { view: card.views[0] });
    thumbnails.observe(canvas);
    const frames = Math.max(0, ...card.findings.map(({ kind }) => card.track.findings[kind]));
    const button = el("button.row", { kind: worstKind(card) }, canvas, el("span",
      el("span.sentence", headline(card, filter.kind)),
      el("span.bar", card.findings.map(({ kind }) => kindTag(kind)),
        el("small", whereabouts(card), frames > 1 && ` · in ${whole(frames)} frames`))));
    button.onfocus = button.onclick = () => {
      if (button.ariaCurrent) return;
      list.querySelector("[aria-current]")?.removeAttribute("aria-current");
      button.ariaCurrent = "true";
      chosen.replaceChildren(...detail(card, filter.kind));
    };
    button.onkeydown = ({ key }) => {
      if (key !== "ArrowDown" && key !== "ArrowUp") return true;
      (key === "ArrowDown" ? button.nextSibling : button.previousSibling)?.focus();
      return false;
    };
    return button;
  }

  function control(tag, key, properties, options = []) {
    const oninput = ({ target }) => { filter[key] = target.value; changed(); };
    return el(tag, { ...properties, oninput }, options.map(([value, text]) => el("option", { value }, text)));
  }

  const present = [...KINDS].filter(([kind]) => DATA.summary?.shares[kind] != null);
  const names = new Set(DATA.cards.flatMap(({ record }) => [record.class_name, record.true_class ?? record.class_name]));
  const kinds = control("select", "kind", { ariaLabel: "Finding", hidden: !DATA.summary },
    [["", "All findings"], ...present.map(([kind, [name]]) => [kind, name]), ["sound", "No finding"]]);
  const filters = el("div.bar.filters",
    el("h2", DATA.summary ? "Findings, worst first" : "Objects", count),
    kinds,
    control("select", "name", { ariaLabel: "Class" }, [["", "All classes"], ...[...names].sort().map((name) => [name, name])]),
    control("input", "text", { ariaLabel: "Search", type: "search", placeholder: "Search" }));

  function update() {
    const severity = ({ findings }) => findings.find((each) => each.kind === filter.kind)?.severity ?? 0;
    const cards = DATA.cards.filter((card) => passes(card, filter)).sort((a, b) => severity(b) - severity(a));
    kinds.value = filter.kind;
    count.textContent = `${whole(cards.length)} shown` + (DATA.summary ? ", each at its worst frame" : "");
    thumbnails.disconnect();
    list.replaceChildren(...cards.map(row));
    list.scrollTop = 0;
    chosen.replaceChildren();
    if (cards.length) list.firstChild.click();
    else list.append(el("p.empty.quiet", DATA.cards.length ? "No object on this page matches." : "No object was found."));
  }

  return { element: el("div.objects", el("section.panel.browser", filters, list), chosen), update };
}
