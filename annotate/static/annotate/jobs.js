// Keep the progress of long jobs up to date, until they end.
const part = document.querySelector("[data-jobs]");
const FINISHED = '<p class="notice success">Finished. <a href="">Load the page again</a> to see the result.</p>';
const failures = () => [...part.querySelectorAll(".error")].map((notice) => notice.textContent);
const failedBefore = failures();

async function refresh() {
  const reply = await fetch(part.dataset.jobs).catch(() => null);
  if (!reply?.ok) return setTimeout(refresh, 5000);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("[data-jobs]");
  if (fresh?.innerHTML !== part.innerHTML) part.replaceChildren(...(fresh?.childNodes ?? []));
  // A page that has nothing to show yet asks again as soon as any job ends. Others are being read or filled in.
  const left = part.querySelectorAll("[data-running]").length;
  if (left < running && document.querySelector("[data-awaits-jobs]")) return location.reload();
  running = left;
  if (running) setTimeout(refresh, 1500);
  else if (failures().every((text) => failedBefore.includes(text))) part.insertAdjacentHTML("afterbegin", FINISHED);
}

let running = part.querySelectorAll("[data-running]").length;
if (running) setTimeout(refresh, 1500);
