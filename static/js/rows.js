// Puts the server's HTML on screen. The page and a live link share it.

Object.assign(turnscope, {
  elementOf(html) {
    const template = document.createElement("template");
    template.innerHTML = html;
    return template.content.firstElementChild;
  },

  // A row that is drawn again keeps what the user has opened, typed or focused in it.
  carryOver(old, fresh) {
    const pairs = (selector) => {
      const now = fresh.querySelectorAll(selector);
      return [...old.querySelectorAll(selector)].map((was, i) => [was, now[i]]).filter((pair) => pair[1]);
    };
    for (const [was, is] of pairs("details")) is.open = was.open;
    for (const [was, is] of pairs(".result")) turnscope.carryResult(was, is);
    for (const [was, is] of pairs("[data-field]")) is.value = was.value;
    for (const [was, is] of pairs("[data-unfold]")) turnscope.unfold(is, was.ariaExpanded === "true");
    const focusable = [[old, fresh], ...pairs("button, input, textarea, [tabindex]")];
    const focused = focusable.find(([was]) => was === document.activeElement)?.[1];
    if (focused) queueMicrotask(() => focused.focus({ preventScroll: true }));
  },

  // `streams` comes from webui/ui/chat/streams.py. `shown` maps their keys to children of `holder`.
  paintStreams(holder, shown, streams) {
    for (const [key, element] of shown) {
      if (key in streams && !streams[key].frame) continue;
      element.remove();
      shown.delete(key);
    }
    for (const [key, { frame, reasoning, finished, growing }] of Object.entries(streams)) {
      if (frame) shown.set(key, holder.appendChild(turnscope.elementOf(frame)));
      const part = (selector) => shown.get(key).querySelector(selector);
      if (reasoning) {
        part(".reasoning").hidden = false;
        part(".reasoning div").append(reasoning);
        part(".reasoning div").scrollTop = part(".reasoning div").scrollHeight;
      }
      if (growing === undefined) continue;
      if (!part(".growing").hasChildNodes()) part(".reasoning").open = false;
      part(".finished").insertAdjacentHTML("beforeend", finished);
      part(".growing").innerHTML = growing;
    }
  },
});
