# K3s on NixOS guests under KubeVirt, with agenix, Cilium and Flux. See docs/vm-to-cluster.md.
apiVersion: keelson/v1
name: apps
kubernetes: { distribution: k3s, version: 1.36.4 }
ssh: { user: root }

images:
  server: { host: files.example.net, user: ops }
  folder: /srv/vms
  url: https://files.example.net/vms
  files:
    - { name: guest, build: "nix build .#image" }

machines:
  guest:
    kubevirt:
      kubeconfig: metal.kubeconfig
      namespace: vms
      cpus: 4
      memory: 16Gi
      image: { url: https://files.example.net/vms/guest.qcow2 }
      disk: 50Gi
      network: { ovs: ovsbr1 }

# Their addresses come from DHCP, where they have to be reserved.
pools:
  - { name: server, count: 3, machine: guest, roles: [control-plane] }
  - { name: agent, count: 3, machine: guest, roles: [worker] }

k3s:
  token: { age: secrets/k3s-server.age }
  agentToken: { age: secrets/k3s-agent.age }
  disable: [traefik, servicelb]

secrets:
  rules: secrets/secrets.nix
  recipients:
    - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA put-your-own-key-here

nixos:
  modules: generated
  publish: git add generated secrets
  deploy: nixos-rebuild switch --flake ".#$KEELSON_HOST" --target-host "root@$KEELSON_ADDRESS"

network: { cni: cilium }
backup: { timer: false }
certificates: { autoRenew: false }
flux: { url: https://git.example.net/ops/fleet.git, path: clusters/apps }
