name: CI

on:
  push:
    branches: [main]
  pull_request:
  # Downloads move and vanish without any commit.
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

# The lab needs root, and sudo would drop the PATH that leads to the chosen Node.js.
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        node: ["20.19", "22"]
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/lab
        with:
          node: ${{ matrix.node }}
      # Without them, their completion is not tested.
      - run: sudo env "PATH=$PATH" sh scripts/setup.sh zsh:zsh fish:fish
      - run: sudo env "PATH=$PATH" npm test

  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/lab
      - run: sudo env "PATH=$PATH" npm run test:full -- package
      - run: npm run build:standalone
      # An artifact loses file modes, and a tar archive keeps them.
      - run: tar -czf keelson-linux-amd64.tar.gz -C release keelson LICENSES.txt
      - uses: actions/upload-artifact@v4
        with:
          name: keelson-linux-amd64
          path: keelson-linux-amd64.tar.gz

  # The lab has no way out, so here the runner itself is the host.
  online:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        distribution: [kubeadm, k3s]
    env:
      DISTRIBUTION: ${{ matrix.distribution }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: "20.19"
      - run: npm ci
      - name: Make the runner a bare host
        run: |
          sudo systemctl stop docker.socket docker.service containerd.service
          dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' |
            awk '$1 == "installed" && $2 ~ /^(docker|moby|containerd|podman$|buildah$|runc$)/ { print $2 }' |
            xargs --no-run-if-empty sudo apt-get purge --yes
          sudo rm -rf /etc/cni /etc/containerd /var/lib/containerd /var/lib/docker
          sudo rm -rf /usr/local/lib/android /usr/share/dotnet
          sudo ip link delete docker0 || true
          sudo iptables --policy FORWARD ACCEPT
      - name: Write the minimal cluster file
        run: |
          address=$(ip -json -4 route show default | jq -r '.[0].prefsrc')
          mkdir site
          cat >site/cluster.yaml <<END
          apiVersion: keelson/v1
          name: ci
          kubernetes: { distribution: $DISTRIBUTION, version: 1.34.3 }
          hosts:
            - { name: runner, address: $address, roles: [control-plane, worker], ssh: { local: true } }
          END
      - name: Install from the official downloads
        run: sudo env "PATH=$PATH" node dist/cli/main.js -f site/cluster.yaml apply --yes
      - name: It is healthy, runs Flannel and matches the file
        run: |
          sudo env "PATH=$PATH" node dist/cli/main.js -f site/cluster.yaml status
          ip link show flannel.1
          sudo env "PATH=$PATH" node dist/cli/main.js -f site/cluster.yaml plan --check
      - name: Diagnose
        if: failure()
        run: sudo env "PATH=$PATH" node dist/cli/main.js -f site/cluster.yaml doctor

  k3s:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/lab
      - name: Download K3s
        run: |
          for version in 1.32.3 1.33.4 1.34.3; do
            mkdir -p "$RUNNER_TEMP/k3s/$version"
            cd "$RUNNER_TEMP/k3s/$version"
            for file in k3s k3s-airgap-images-amd64.tar.zst sha256sum-amd64.txt; do
              curl --fail --silent --show-error --location --retry 3 --output "$file" \
                "https://github.com/k3s-io/k3s/releases/download/v$version%2Bk3s1/$file"
            done
            sha256sum --check --ignore-missing sha256sum-amd64.txt
            chmod +x k3s
          done
      - name: Run the scenarios with K3s in the stand-in's place
        run: sudo env "PATH=$PATH" "KEELSON_TEST_K3S=$RUNNER_TEMP/k3s" npm run test:full -- k3s.test k3s-recovery

  catalogue:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/lab
      - run: sudo env "PATH=$PATH" KEELSON_LAB_NO_CONDA=1 npm run check:catalog
