// Which panes are in view. Each state is a class on <html>, which frame.css acts on.

{
  const KEPT = ["sidebar-folded", "timeline-folded"];
  const { classList } = document.documentElement;

  Object.assign(turnscope, {
    setFrame(state, on = !classList.contains(state)) {
      classList.toggle(state, on);
      if (KEPT.includes(state)) localStorage[`turnscope-${state}`] = on;
      turnscope.markFrame();
    },

    markFrame() {
      for (const each of document.querySelectorAll("button[data-toggle]")) {
        each.ariaPressed = classList.contains(each.dataset.toggle);
      }
      const front = classList.contains("on-panels") ? "panels" : "chat";
      for (const each of document.querySelectorAll("[data-front]")) each.ariaCurrent = each.dataset.front === front;
    },

    // Takes away whatever covers "chat" or "panels".
    bringForward(pane) {
      classList.remove("drawer-open", "header-open");
      if (pane === "chat") classList.remove("panel-filled");
      turnscope.setFrame("on-panels", pane === "panels");
    },

    showTimeline() {
      turnscope.bringForward("panels");
      for (const state of ["panel-filled", "timeline-folded"]) turnscope.setFrame(state, false);
    },
  });

  for (const state of KEPT) classList.toggle(state, localStorage[`turnscope-${state}`] === "true");
  turnscope.markFrame();

  document.addEventListener("click", ({ target }) => {
    const { toggle, front } = target.closest("[data-toggle], [data-front]")?.dataset ?? {};
    if (toggle === "panel-filled") turnscope.bringForward("panels");
    if (toggle) turnscope.setFrame(toggle);
    else if (front) turnscope.bringForward(front);
    else if (target.closest("[data-do=problems]")) turnscope.showTimeline();
  });
}
