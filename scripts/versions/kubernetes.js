// Refreshes each Kubernetes minor version's newest patch and end of life, and the default version.
import semver from 'semver';

const SCHEDULE = 'https://endoflife.date/api/v1/products/kubernetes';
// A new cluster should not need a minor upgrade in its first months.
const LEAST_SUPPORT_DAYS = 120;

function refreshMinors({ minors }, releases) {
  const report = [];
  for (const [name, minor] of Object.entries(minors)) {
    const release = releases.find((one) => one.name === name);
    const [latest, endOfLife] = [release?.latest?.name, release?.eolFrom];
    if (!semver.satisfies(latest, `~${name}`) || !/^\d{4}-\d\d-\d\d$/.test(endOfLife))
      throw new Error(`${SCHEDULE} has no newest patch or no end of life for ${name}.`);
    if (semver.gt(latest, minor.latest)) {
      report.push(`Kubernetes ${name}: ${minor.latest} -> ${latest}`);
      minor.latest = latest;
    }
    if (endOfLife !== minor.endOfLife) report.push(`End of life of ${name}: ${minor.endOfLife} -> ${endOfLife}`);
    minor.endOfLife = endOfLife;
  }
  const newestKnown = semver.rsort(Object.values(minors).map(({ latest }) => latest))[0];
  const unknown = releases.filter(({ name }) => semver.gt(`${name}.0`, newestKnown));
  return [...report, ...unknown.map(({ name }) => `Kubernetes ${name} is out. Add it once Keelson handles it.`)];
}

/** `init` writes one version for both distributions, so K3s, which follows by some days, must have it too. */
function refreshDefault(data, k3sReleases, generatedAt) {
  const earlier = data.kubernetes;
  const lastsUntil = generatedAt + LEAST_SUPPORT_DAYS * 86_400_000;
  const inK3s = k3sReleases.filter((release) => release.endsWith('+k3s1')).map((release) => release.split('+')[0]);
  const candidates = Object.entries(data.minors)
    .filter(([, { endOfLife }]) => Date.parse(endOfLife) >= lastsUntil)
    .flatMap(([name]) => semver.maxSatisfying([earlier, ...inK3s], `~${name} >=${earlier}`) ?? []);
  const [oldest] = semver.sort(candidates);
  if (!oldest)
    return [`The default stays ${earlier}: no known version has ${LEAST_SUPPORT_DAYS} days of support left.`];
  data.kubernetes = oldest;
  return oldest === earlier
    ? []
    : [`Default Kubernetes: ${earlier} -> ${oldest}. Change the examples and READMEs too.`];
}

/** Changes `data`, and returns lines for the maintainer. */
export async function refreshKubernetes(data, upstream) {
  const { generated_at, result } = JSON.parse(await upstream.text(SCHEDULE));
  // The schedule's own date makes the result depend on the answers alone.
  const generatedAt = Date.parse(generated_at);
  if (!generatedAt || !result?.releases) throw new Error(`${SCHEDULE} did not answer with a schedule.`);
  const report = refreshMinors(data, result.releases);
  return [...report, ...refreshDefault(data, await upstream.releases('k3s-io/k3s'), generatedAt)];
}
