// Keeps the queue up to date without disturbing the person who is using it. An item keeps its
// place and its height, new ones join at the end, and a form is never rewritten under a hand.
(() => {
  const IDLE_MS = 30_000;
  const queue = document.getElementById("queue");
  const poll = document.getElementById("poll");
  const slotsIn = (root) => [...root.querySelectorAll("[data-kind]")];
  const isSettled = (slot) => Boolean(slot.querySelector(".settled"));
  const versionOf = (slot) => Number(slot.firstElementChild.dataset.version);
  const holdHeight = (slot) => (slot.style.minHeight = `${slot.getBoundingClientRect().height}px`);
  const isSame = (a, b) => a.dataset.kind === b.dataset.kind && a.dataset.id === b.dataset.id;

  let stirredAt = Date.now();
  const isInUse = () =>
    Date.now() - stirredAt < IDLE_MS || (matchMedia("(hover)").matches && queue.matches(":hover"));
  for (const type of ["pointermove", "pointerdown", "keydown", "scroll"]) {
    addEventListener(type, () => (stirredAt = Date.now()));
  }
  const letGo = () => slotsIn(queue).forEach((slot) => (slot.style.minHeight = ""));
  let width = innerWidth;
  addEventListener("resize", () => {
    // A phone's keyboard changes only the height.
    if (innerWidth !== width) letGo();
    width = innerWidth;
  });

  function changed(slot, hadFocus) {
    if (hadFocus && !slot.querySelector("[autofocus]")) slot.firstElementChild.focus({ preventScroll: true });
    slot.dataset.changedAt = Date.now();
    htmx.trigger(document.body, "queue-changed");
  }

  function update(slot, fresh) {
    if (versionOf(fresh) < versionOf(slot)) return;
    holdHeight(slot);
    if (versionOf(fresh) > versionOf(slot)) {
      const hadFocus = slot.contains(document.activeElement);
      slot.replaceChildren(...fresh.children);
      htmx.process(slot);
      return changed(slot, hadFocus);
    }
    const freshParts = fresh.querySelectorAll("[data-part]");
    slot.querySelectorAll("[data-part]").forEach((part, place) => {
      const [was, now] = [part.innerHTML, freshParts[place]?.innerHTML];
      if (!now || now === was || part.contains(document.activeElement)) return;
      const height = slot.offsetHeight;
      part.innerHTML = now;
      if (slot.offsetHeight !== height && isInUse()) part.innerHTML = was;
    });
  }

  function merge(news) {
    for (const fresh of slotsIn(news)) {
      const slot = slotsIn(queue).find((each) => isSame(each, fresh));
      if (slot) update(slot, fresh);
      else if ("grows" in queue.dataset && !isSettled(fresh)) {
        fresh.classList.add("arrived");
        queue.append(fresh);
        htmx.process(fresh);
      }
    }
    for (const id of ["count", "more"]) {
      const [shown, html] = [document.getElementById(id), news.querySelector(`#${id}`).innerHTML];
      if (shown && shown.innerHTML !== html) shown.innerHTML = html;
    }
    poll.dataset.seen = news.dataset.stamp;
  }

  poll.addEventListener("htmx:configRequest", ({ detail: { formData } }) => {
    if ("grows" in queue.dataset && !isInUse()) {
      const isRead = (slot) => isSettled(slot) && Date.now() - slot.dataset.changedAt > IDLE_MS;
      slotsIn(queue).filter(isRead).forEach((slot) => slot.remove());
      letGo();
    }
    formData.append("seen", poll.dataset.seen);
    for (const slot of slotsIn(queue)) {
      if (!isSettled(slot)) formData.append(slot.dataset.kind, slot.dataset.id);
    }
  });

  poll.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr } }) => {
    if (xhr.status !== 200) return;
    merge(new DOMParser().parseFromString(xhr.responseText, "text/html").body.firstElementChild);
  });

  queue.addEventListener("htmx:beforeSwap", ({ detail }) => holdHeight(detail.target));
  queue.addEventListener("htmx:afterSwap", ({ detail }) => changed(detail.target, true));
})();
