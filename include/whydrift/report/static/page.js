// Shows what the address asks for: `#model=churn&day=2024-03-12&feature=income`. A server takes the day in its query.

const views = new Map();

function goToDay(link, day, feature) {
  const fragment = known(feature) ? `${link.startsWith("#") ? "&" : "#"}${new URLSearchParams({ feature })}` : "";
  const target = new URL(link + day + fragment, location);
  if (target.href === location.href) follow();
  else location.assign(target);
}

async function follow(event) {
  const asked = new URLSearchParams(location.hash.slice(1));
  const [overview, articles] = [document.querySelector(".overview"), [...document.querySelectorAll("article")]];
  const chosen = overview ? articles.find(({ dataset }) => dataset.model === asked.get("model")) : articles[0];
  for (const article of articles) article.hidden = article !== chosen;
  if (overview) overview.hidden = Boolean(chosen);
  if (event) scrollTo(0, 0);
  if (!chosen) return;
  if (!views.has(chosen)) views.set(chosen, unpack(chosen.querySelector("script").textContent).then((report) => new ReportView(chosen, report)));
  const view = await views.get(chosen);
  view.showDay(asked.get("day") ?? view.report.day, asked.get("feature"));
  chosen.classList.remove("waiting");
}

// The same address can show another day's charts, whose heights differ.
history.scrollRestoration = "manual";
addEventListener("hashchange", follow);
follow();
