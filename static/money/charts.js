// A chart is one stop for the Tab key. The arrow keys move among its slices.
document.addEventListener("keydown", (event) => {
  const slice = event.target;
  if (!slice.matches(".slices > li")) return;
  const next = {
    ArrowLeft: slice.previousElementSibling,
    ArrowRight: slice.nextElementSibling,
    Home: slice.parentNode.firstElementChild,
    End: slice.parentNode.lastElementChild,
  }[event.key];
  if (!next) return;
  event.preventDefault();
  slice.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
});
