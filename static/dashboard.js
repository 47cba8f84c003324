// What every page gains from scripts. Each page also works without them.
(() => {
  const show = (id, isShown) => (document.getElementById(id).hidden = !isShown);

  let quietUntil = 0;

  document.addEventListener("htmx:beforeRequest", (event) => {
    if (!event.target.matches("[data-poll]")) return;
    if (Date.now() < quietUntil || event.target.matches(":hover, :focus-within")) event.preventDefault();
  });

  document.addEventListener("htmx:afterRequest", ({ detail: { xhr, requestConfig } }) => {
    const isAway = xhr.status === 0 || xhr.status >= 500;
    const isSignedOut = xhr.status === 401;
    quietUntil = isSignedOut ? Infinity : isAway ? Date.now() + 2000 : 0;
    show("signed-out", isSignedOut);
    show("offline", isAway);
    if (requestConfig.verb === "post") show("refused", xhr.status > 401 && !isAway);

    const count = document.getElementById("count").textContent;
    document.title = document.title.replace(/^(\(\d+\+?\) )?/, count ? `(${count}) ` : "");
  });

  document.addEventListener("submit", (event) => {
    const question = event.submitter?.dataset.confirm;
    if (question && !confirm(question)) {
      event.preventDefault();
      event.stopPropagation();
    }
  }, true);

  document.addEventListener("click", async ({ target }) => {
    if (!target.matches("[data-copy]")) return;
    const code = target.parentElement.querySelector("code");
    getSelection().selectAllChildren(code);
    // Browsers keep the clipboard from pages that are not on HTTPS or this machine.
    await navigator.clipboard?.writeText(code.textContent);
    target.textContent = navigator.clipboard ? "Copied" : "Selected";
    setTimeout(() => (target.textContent = "Copy"), 2000);
  });

  htmx.onLoad((root) => root.querySelectorAll("[data-copy]").forEach((b) => (b.hidden = false)));
})();
