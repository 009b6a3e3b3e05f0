// What the server does for the page, done by the browser itself: in an exported file or a live link.

{
  const all = (selector) => [...document.querySelectorAll(selector)];

  function showPanel(name) {
    if (!all(".panel").some((panel) => panel.dataset.name === name)) return;
    turnscope.bringForward("panels");
    for (const panel of all(".panel")) panel.hidden = panel.dataset.name !== name;
    for (const tab of all("[role=tab]")) tab.ariaSelected = tab.dataset.panel === name;
  }

  let only = null;

  function toggleProblems(kind) {
    only = only && (!kind || kind === only) ? null : (kind ?? "any");
    const [button] = all("[data-testid=problems-only]");
    const chip = all(`.counts [data-kind="${only}"]`)[0];
    button.dataset.label ??= button.textContent;
    button.textContent = chip?.title ?? button.dataset.label;
    button.ariaPressed = only !== null;
    turnscope.hideRows();
  }

  // For each list, the steps that the reader has folded or unfolded.
  const chosen = { chat: new Map(), timeline: new Map() };
  const [stepsOnly] = all("[data-testid=steps-only]");
  const pathOf = (row) => row.dataset.within?.split(" ") ?? [];

  // A heading stays in view for as long as any row of its step does.
  function hideRowsOf(name, wanted) {
    const rows = all(`[data-testid=${name}] [data-depth]`);
    const open = new Map();
    for (const button of all(`[data-do="fold.${name}"]`)) {
      const { step } = button.dataset;
      button.dataset.opens ??= button.ariaExpanded;
      const isLeftOut = stepsOnly.ariaPressed === "true" && "leaf" in button.dataset;
      const isOpen = chosen[name].get(step) ?? (button.dataset.opens === "true" && !isLeftOut);
      open.set(step, isOpen && open.get(pathOf(button.closest("[data-depth]")).at(-1)) !== false);
      button.ariaExpanded = open.get(step);
    }
    const needed = new Set();
    for (const row of rows.reverse()) {
      const isShown = wanted ? row.matches(wanted) : "pinned" in row.dataset || open.get(pathOf(row).at(-1)) !== false;
      row.hidden = !isShown && !needed.has(row.dataset.heads);
      if (!row.hidden) needed.add(pathOf(row).at(-1) ?? "");
    }
  }

  turnscope.hideRows = () => {
    stepsOnly.hidden = !document.querySelector("[data-testid=timeline-step]");
    hideRowsOf("chat");
    hideRowsOf("timeline", only && `[data-problems~="${only}"]`);
  };

  function unfoldTo(row) {
    const name = row.closest("[data-testid=chat]") ? "chat" : "timeline";
    for (const step of pathOf(row)) chosen[name].set(step, true);
  }

  function toggleStep(name, step, button) {
    const opens = button.ariaExpanded !== "true";
    chosen[name].set(step, opens);
    if (opens) unfoldTo(button.closest("[data-depth]"));
    turnscope.hideRows();
  }

  function toggleStepsOnly() {
    stepsOnly.ariaPressed = stepsOnly.ariaPressed !== "true";
    chosen.timeline.clear();
    turnscope.hideRows();
  }

  function explainMiss(seq) {
    const [row] = all(`.cache-row[data-seq="${seq}"]`);
    if (!row) return;
    for (const why of all("[data-explains]")) why.hidden = why.dataset.explains !== seq;
    for (const why of all(`[data-explains="${seq}"]`)) {
      row.after(why);
      why.scrollIntoView({ block: "nearest" });
    }
  }

  turnscope.act = (data, element) => {
    if (data.do?.startsWith("fold.")) return toggleStep(data.do.slice(5), data.step, element);
    if (data.do === "steps_only") return toggleStepsOnly();
    if (data.do === "problems") return toggleProblems(data.kind);
    const seq = data.do === "pick" ? data.seq : data.select;
    const holder = all(`.panel:has([data-seq="${seq}"])`)[0];
    showPanel(data.do === "pick" ? holder?.dataset.name : data.panel);
    if (!seq) return;
    turnscope.select(seq);
    for (const row of all("[data-within][hidden]:is(.selected, :has(.selected))")) unfoldTo(row);
    turnscope.hideRows();
    for (const each of all(".selected")) each.scrollIntoView({ block: "nearest" });
    explainMiss(seq);
    for (const card of all(".observation.selected")) {
      turnscope.showAim(card)?.scrollIntoView({ block: "nearest" });
    }
  };

  turnscope.hideRows();
  document.body.classList.toggle("body--dark", matchMedia("(prefers-color-scheme: dark)").matches);
}
