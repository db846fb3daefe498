/** The platform as Go names it, which is also the name of a provider's folder. */
export const toGoPlatform = ({ platform, arch }) => `${platform}_${arch === 'x64' ? 'amd64' : arch}`;

/** Where HashiCorp publishes a release, and the file of checksums that comes with it. */
export const fromHashicorp = (product, version, machine) => ({
  base: `https://releases.hashicorp.com/${product}/${version}`,
  file: `${product}_${version}_${toGoPlatform(machine)}.zip`,
  checksums: `${product}_${version}_SHA256SUMS`,
});
