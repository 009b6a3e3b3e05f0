// Keyboard shortcuts. webui/ui/features/shortcuts.py lists them for the user.

{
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
  const IN_REPLAY = {
    ArrowLeft: act("replay_step", { by: "-1" }),
    ArrowRight: act("replay_step", { by: "1" }),
    PageUp: act("replay_step", { by: "-1" }), // What a presenter's clicker sends.
    PageDown: act("replay_step", { by: "1" }),
  };

  const forward = press("lesson-next", "lesson-following");
  const IN_LESSON = { ArrowLeft: press("lesson-back"), PageUp: press("lesson-back"), ArrowRight: forward, PageDown: forward };

  function shortcutFor({ key, target }) {
    const typing = target.closest("input:not([type=range]), textarea, select, [contenteditable]");
    if (key === "Escape" && typing && typing !== control("composer")) return () => typing.blur();
    const covering = ["drawer-open", "panel-filled"].find((state) => document.documentElement.matches(`.${state}`));
    if (key === "Escape" && covering) return () => turnscope.setFrame(covering, false);
    if (key === "Escape") return press("stop", "leave-presenter", "leave-replay");
    const replaying = control("replay-bar");
    if (key in IN_REPLAY && (replaying || control("leave-presenter"))) {
      return typing?.value ? null : (control("lesson") && !replaying ? IN_LESSON : IN_REPLAY)[key];
    }
    if (typing) return null;
    if (key === " " && replaying && !target.closest("button")) return press("replay-play");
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
    const shortcut = (document.querySelector(".q-dialog, .q-menu") ? moveInMenu : shortcutFor)(event);
    if (!shortcut) return;
    event.preventDefault();
    shortcut();
  });
}
