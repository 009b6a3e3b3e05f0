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
    turnscope.filterTimeline();
  }

  turnscope.filterTimeline = () => {
    for (const row of all(".event")) row.hidden = only !== null && !row.matches(`[data-problems~="${only}"]`);
  };

  function explainMiss(seq) {
    const [row] = all(`.cache-row[data-seq="${seq}"]`);
    if (!row) return;
    for (const why of all("[data-explains]")) why.hidden = why.dataset.explains !== seq;
    for (const why of all(`[data-explains="${seq}"]`)) {
      row.after(why);
      why.scrollIntoView({ block: "nearest" });
    }
  }

  turnscope.act = (data) => {
    if (data.do === "problems") return toggleProblems(data.kind);
    const seq = data.do === "pick" ? data.seq : data.select;
    const holder = all(`.panel:has([data-seq="${seq}"])`)[0];
    showPanel(data.do === "pick" ? holder?.dataset.name : data.panel);
    if (!seq) return;
    turnscope.select(seq);
    for (const each of all(".selected")) each.scrollIntoView({ block: "nearest" });
    explainMiss(seq);
    for (const card of all(".observation.selected")) {
      turnscope.showAim(card)?.scrollIntoView({ block: "nearest" });
    }
  };

  document.body.classList.toggle("body--dark", matchMedia("(prefers-color-scheme: dark)").matches);
}
