// The queue's part in staying live. An item keeps its place and its height, and new ones join at
// the end. Only an item's `data-part` elements follow the server, until its version goes up.
(() => {
  const queue = document.getElementById("queue");
  const poll = document.getElementById("poll");
  const takesNewItems = "grows" in queue.dataset;
  const slotsIn = (root) => [...root.querySelectorAll("[data-kind]")];
  const isSettled = (slot) => Boolean(slot.querySelector(".settled"));
  const versionOf = (slot) => Number(slot.firstElementChild.dataset.version ?? 0);
  const isSame = (a, b) => a.dataset.kind === b.dataset.kind && a.dataset.id === b.dataset.id;

  function noteChange(slot, hadFocus) {
    if (hadFocus && !slot.querySelector("[autofocus]")) slot.firstElementChild.focus({ preventScroll: true });
    slot.dataset.changedAt = Date.now();
    // The second half of a double click must not press what the first half has brought up.
    live.ignoreClicks(slot);
    htmx.trigger(document.body, "queue-changed");
  }

  function update(slot, fresh) {
    // A poll that set out before an answer may come back after it.
    if (versionOf(fresh) < versionOf(slot)) return;
    live.holdHeight(slot);
    const [wasSettled, hadFocus] = [isSettled(slot), slot.contains(document.activeElement)];
    if (versionOf(fresh) > versionOf(slot)) {
      slot.replaceChildren(...fresh.children);
      htmx.process(slot);
      return noteChange(slot, hadFocus);
    }
    const freshParts = fresh.querySelectorAll("[data-part]");
    slot.querySelectorAll("[data-part]").forEach((part, place) => {
      if (freshParts[place]) live.update(part, freshParts[place]);
    });
    if (isSettled(slot) !== wasSettled) noteChange(slot, hadFocus);
  }

  poll.addEventListener("news", ({ detail: { news } }) => {
    for (const fresh of slotsIn(news)) {
      const slot = slotsIn(queue).find((each) => isSame(each, fresh));
      if (slot) update(slot, fresh);
      else if (takesNewItems && !isSettled(fresh)) {
        fresh.classList.add("arrived");
        queue.append(fresh);
        htmx.process(fresh);
      }
    }
    poll.dataset.seen = news.body.firstElementChild.dataset.stamp;
  });

  poll.addEventListener("htmx:configRequest", ({ detail: { formData } }) => {
    if (takesNewItems && !live.isInUse()) {
      const isRead = (slot) => isSettled(slot) && Date.now() - slot.dataset.changedAt > live.IDLE_MS;
      slotsIn(queue).filter(isRead).forEach((slot) => slot.remove());
    }
    formData.append("seen", poll.dataset.seen);
    for (const slot of slotsIn(queue)) {
      if (!isSettled(slot)) formData.append(slot.dataset.kind, slot.dataset.id);
    }
  });

  const isSlot = (element) => element.matches("[data-kind]");
  queue.addEventListener("htmx:beforeSwap", ({ detail: { target } }) => isSlot(target) && live.holdHeight(target));
  queue.addEventListener("htmx:afterSwap", ({ detail: { target } }) => isSlot(target) && noteChange(target, true));
})();
