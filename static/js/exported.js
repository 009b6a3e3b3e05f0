// What the server does for the live page, done in the exported file itself.

{
  const all = (selector) => [...document.querySelectorAll(selector)];

  function showPanel(name) {
    if (!all(".panel").some((panel) => panel.dataset.name === name)) return;
    turnscope.bringForward("panels");
    for (const panel of all(".panel")) panel.hidden = panel.dataset.name !== name;
    for (const tab of all("[role=tab]")) tab.ariaSelected = tab.dataset.panel === name;
  }

  function toggleProblems() {
    const [button] = all("[data-testid=problems-only]");
    const only = button.ariaPressed !== "true";
    button.ariaPressed = only;
    for (const row of all(".event:not(.red, .amber)")) row.hidden = only;
  }

  turnscope.act = (data) => {
    if (data.do === "problems") return toggleProblems();
    const seq = data.do === "pick" ? data.seq : data.select;
    const holder = all(`.panel:has([data-seq="${seq}"])`)[0];
    showPanel(data.do === "pick" ? holder?.dataset.name : data.panel);
    if (!seq) return;
    turnscope.select(seq);
    for (const each of all(".selected")) each.scrollIntoView({ block: "nearest" });
    for (const card of all(".observation.selected")) {
      turnscope.showAim(card)?.scrollIntoView({ block: "nearest" });
    }
  };

  document.body.classList.toggle("body--dark", matchMedia("(prefers-color-scheme: dark)").matches);
}
