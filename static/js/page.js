// What the page does in the browser. An exported file and a live link have scripts of their own.

Object.assign(turnscope, {
  act(data, element) {
    if (element) {
      const { left, bottom } = element.getBoundingClientRect();
      const field = element.closest(".card")?.querySelector("[data-field]");
      data = { x: String(Math.round(left)), y: String(Math.round(bottom)), value: field?.value, ...data };
    }
    emitEvent("act", data);
  },

  // Waits for Vue to draw what the server has just sent. A timer could fire later, and close a menu.
  reveal(selector) {
    Vue.nextTick(() => document.querySelector(selector)?.scrollIntoView({ block: "nearest" }));
  },

  remember(name, value) {
    document.cookie = `turnscope_${name}=${value}; max-age=31536000; path=/; samesite=strict`;
  },

  setLanguage(language) {
    turnscope.remember("language", language);
    location.reload();
  },

  switchTheme() {
    const dark = !Quasar.Dark.isActive;
    turnscope.remember("theme", dark ? "dark" : "light");
    emitEvent("theme", dark); // Set here alone, it would be undone by the page's next update.
  },

  // Only a move to another session is a step that Back undoes.
  setAddress(query, isStep) {
    history[isStep ? "pushState" : "replaceState"](null, "", `?${query}`);
  },

  copyLink(query) {
    turnscope.copy(`${document.baseURI}?${new URLSearchParams(query)}`);
  },

  countDown() {
    for (const each of document.querySelectorAll("[data-until]")) {
      const left = Math.ceil(each.dataset.until - Date.now() / 1000);
      const text = left > 0 ? each.dataset.wording.replace("#", left) : each.dataset.elapsed;
      if (each.textContent !== text) each.textContent = text;
    }
  },
});

// One press is one action. The second half of a double click would land on whatever the first has
// put there: the next Step, Stop in place of Send, or the backdrop of a dialog.
{
  const PRESSED_ONCE = "button.btn:not(.icon, .repeats), .next-prompts button, .q-dialog__backdrop";
  const drop = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  const dropIf = (isRepeat) => (event) => {
    if (isRepeat(event) && event.target.closest(PRESSED_ONCE)) drop(event);
  };
  for (const type of ["mousedown", "click"]) {
    addEventListener(type, dropIf((event) => event.detail > 1), true);
  }
  addEventListener("keydown", dropIf((event) => event.repeat && event.key === "Enter"), true);
}

new MutationObserver(() => {
  if (turnscope.selected !== null) turnscope.markSelected();
}).observe(document.body, { childList: true, subtree: true });

addEventListener("popstate", () => emitEvent("address", Object.fromEntries(new URLSearchParams(location.search))));

setInterval(turnscope.countDown, 200);
