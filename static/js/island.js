// NiceGUI draws the whole page again at any update. `Content` has no props, so Vue passes it by
// unless an element inside it has changed. It adds nothing to the DOM.

export default {
  inheritAttrs: false,
  setup(_, { slots }) {
    const Content = () => slots.default();
    return () => Vue.h(Content);
  },
};
