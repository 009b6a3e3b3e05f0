// Lets any field take a long paste, and refuses in words one that the socket would drop.
// The composer needs neither: it posts its text.

turnscope.limitPastes = (limit, message) => {
  const check = (event) => {
    const { value, selectionStart, selectionEnd } = event.target;
    const length = value?.length - (selectionEnd - selectionStart) + event.data?.length;
    if (length > limit && !event.target.closest(".composer")) {
      event.preventDefault();
      Quasar.Notify.create({ message, position: "top", classes: "toast red" });
    }
  };
  addEventListener("beforeinput", check, true);
  // NiceGUI guards the transport with a limit of 1 MB, which our server has raised.
  socket.onAnyOutgoing(() => {
    const { transport } = socket.io.engine;
    delete transport.ws?.send;
    delete transport.doWrite;
  });
};
