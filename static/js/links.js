// What the data attributes in our HTML do. The page and the exported file share it.

const turnscope = {
  selected: null,
  aim: null, // The one call, of several in an event, and the place in its result that was clicked.

  select(seq) {
    turnscope.selected = seq;
    if (turnscope.aim?.seq !== String(seq)) turnscope.aim = null;
    turnscope.markSelected();
  },

  markSelected() {
    const seq = String(turnscope.selected);
    for (const each of document.querySelectorAll(`[data-seq].selected, [data-seq="${seq}"]`)) {
      const call = turnscope.aim?.seq === seq && each.dataset.call && turnscope.aim.call;
      const selected = each.dataset.seq === seq && (!call || each.dataset.call === call);
      each.classList.toggle("selected", selected);
    }
  },

  // Scrolls an Observation's text to the figure that was clicked, and returns the figure.
  showAim(card) {
    const figure = card.querySelector(`[data-at="${turnscope.aim?.place}"]`);
    for (const each of document.querySelectorAll(".aimed")) each.classList.remove("aimed");
    if (!figure) return null;
    turnscope.showRaw(figure);
    figure.classList.add("aimed");
    const text = figure.closest(".raw");
    const offset = figure.getBoundingClientRect().top - text.getBoundingClientRect().top;
    text.scrollTop += offset - text.clientHeight / 3;
    return figure;
  },

  unfold(button, open) {
    button.setAttribute("aria-expanded", open);
    button.closest(".card, .chat-row").querySelector(`[data-fold="${button.dataset.unfold}"]`).hidden = !open;
  },

  async copy(text) {
    if (navigator.clipboard) return navigator.clipboard.writeText(text);
    // There is no clipboard API on plain HTTP beyond this machine.
    const holder = Object.assign(document.createElement("textarea"), { value: text });
    (document.querySelector(".dialog") ?? document.body).appendChild(holder).select();
    const copied = document.execCommand("copy");
    holder.remove();
    if (!copied) throw new Error("The browser refused to copy.");
  },

  async copyFor(button) {
    const source = () => button.closest(".card").querySelector("[data-copy-source]").textContent;
    const outcome = await turnscope.copy(button.dataset.copy || source()).then(() => button.dataset.done ?? "✓", () => "✕");
    button.dataset.label ??= button.textContent;
    button.textContent = outcome;
    setTimeout(() => (button.textContent = button.dataset.label), 1200);
  },
};

document.addEventListener("click", (event) => {
  const ownBusiness = "a[href], summary, textarea, .result-bar, .result-view";
  const acting = "[data-unfold], [data-copy], [data-do], [data-select], [data-panel]";
  const target = event.target.closest(`${ownBusiness}, ${acting}`);
  if (!target || target.matches(ownBusiness)) return;
  if ("unfold" in target.dataset) turnscope.unfold(target, target.ariaExpanded !== "true");
  else if ("copy" in target.dataset) turnscope.copyFor(target);
  else {
    const { select: seq, call, place } = target.dataset;
    if (seq) turnscope.aim = call ? { seq, call, place } : null;
    turnscope.markSelected();
    turnscope.act({ ...target.dataset }, target);
  }
});

document.addEventListener("keydown", (event) => {
  if (!["Enter", " "].includes(event.key) || !event.target.matches("[role=button]:not(button)")) return;
  event.preventDefault();
  event.target.dispatchEvent(new MouseEvent("click", { bubbles: true }));
});
