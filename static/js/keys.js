// Keyboard shortcuts. webui/ui/features/shortcuts.py lists them for the user.

{
  const FIELDS = "input:not([type=range]), textarea, select, [contenteditable]";
  const control = (name) => {
    const found = document.querySelector(`[data-testid="${name}"]`);
    return found?.offsetParent ? found : null;
  };
  const act = (name, more) => () => turnscope.act({ do: name, ...more });
  const press = (...names) => () => names.map(control).find(Boolean)?.click();

  const SHORTCUTS = {
    "/": () => {
      turnscope.bringForward("chat");
      control("composer")?.focus();
    },
    "?": act("shortcuts"),
    f: () => {
      turnscope.showTimeline();
      control("timeline-filter")?.focus();
    },
    m: press("panel-filled"),
    t: () => turnscope.setFrame("timeline-folded"),
    n: act("new_session"),
    e: () => {
      turnscope.showTimeline();
      turnscope.act({ do: "problems" });
    },
    j: act("step", { by: "1" }),
    k: act("step", { by: "-1" }),
    r: act("replay"),
    p: act("present"),
  };
  const CLICKER = { PageUp: -1, ArrowLeft: -1, PageDown: 1, ArrowRight: 1 };
  const SLACK = 30; // So few pixels at the end of a dialog are only its padding.
  const inLesson = () => document.documentElement.matches(".in-lesson");

  // An arrow moves the caret in a text. Before an audience, it is the clicker's at the text's end.
  function movesCaret({ key, target }, hasAudience) {
    if (!key.startsWith("Arrow") || !target.matches(FIELDS) || !target.value?.trim()) return false;
    const end = CLICKER[key] > 0 ? target.value.length : 0;
    return !hasAudience || target.selectionStart !== end || target.selectionEnd !== end;
  }

  function clickerMove(event) {
    const by = CLICKER[event.key];
    const replaying = control("replay-bar");
    const hasAudience = replaying || control("leave-presenter");
    if (event.shiftKey || movesCaret(event, hasAudience)) return null;
    if (replaying || !inLesson()) return hasAudience && act("replay_step", { by: String(by) });
    return event.repeat ? () => {} : act(by > 0 ? "lessons.forward" : "lessons.back");
  }

  // The clicker answers the question that a lesson's Resume asks, closes the QR code, and pages through Compare.
  function clickerInDialog({ key, repeat }) {
    if (!(key in CLICKER) || repeat || document.querySelector(".q-menu")) return null;
    const isForward = CLICKER[key] > 0;
    if (control("lesson-resume")?.disabled && control("confirm")) return press(isForward ? "confirm" : "cancel");
    if (control("live-code")) return press("dialog-close");
    if (!inLesson() || !control("comparison")) return null;
    return () => {
      const box = control("dialog");
      const room = isForward ? box.scrollHeight - box.clientHeight - box.scrollTop : box.scrollTop;
      if (room > SLACK) return box.scrollBy(0, CLICKER[key] * box.clientHeight * 0.8);
      press("dialog-close")();
      if (isForward) turnscope.act({ do: "lessons.forward" });
    };
  }

  function shortcutFor(event) {
    const { key, target } = event;
    const typing = target.closest(FIELDS);
    if (key === "Escape" && typing && typing !== control("composer")) return () => typing.blur();
    const covering = ["drawer-open", "panel-filled"].find((state) => document.documentElement.matches(`.${state}`));
    if (key === "Escape" && covering) return () => turnscope.setFrame(covering, false);
    if (key === "Escape") return press("stop", "leave-presenter", "leave-replay");
    if (key in CLICKER) return clickerMove(event);
    if (typing) return null;
    if (key === " " && control("replay-bar") && !target.closest("button")) return press("replay-play");
    if (/^[1-9]$/.test(key)) return () => document.querySelectorAll("[role=tab]")[key - 1]?.click();
    return SHORTCUTS[key.toLowerCase()];
  }

  function moveInMenu({ key, target }) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[key];
    const items = [...(target.closest(".q-menu")?.querySelectorAll(".q-item") ?? [])];
    if (!by || !items.length) return null;
    const from = items.includes(target) ? items.indexOf(target) : by > 0 ? -1 : 0;
    return () => items.at((from + by) % items.length).focus();
  }

  document.addEventListener("keydown", (event) => {
    const { ctrlKey, metaKey, altKey, isComposing, defaultPrevented } = event;
    if (ctrlKey || metaKey || altKey || isComposing || defaultPrevented) return;
    const isCovered = document.querySelector("[data-testid=dialog], .q-menu");
    const shortcut = isCovered ? moveInMenu(event) ?? clickerInDialog(event) : shortcutFor(event);
    if (!shortcut) return;
    event.preventDefault();
    shortcut();
  });
}
