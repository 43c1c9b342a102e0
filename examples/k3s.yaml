# yaml-language-server: $schema=../schema/cluster.schema.json
# K3s: three servers with embedded etcd, three agents, and a floating address that the servers hold.
apiVersion: keelson/v1
name: edge
kubernetes:
  distribution: k3s
  version: 1.36.4
k3s:
  # The release v1.36.4+k3s1.
  release: 1
  # Without this, Keelson makes a random token. Agents get another.
  # token: { env: KEELSON_K3S_TOKEN }
  disable: [servicelb]
ssh:
  user: root
  identityFile: ~/.ssh/id_ed25519
hosts:
  - { name: server1, address: 192.0.2.11, roles: [control-plane] }
  - { name: server2, address: 192.0.2.12, roles: [control-plane] }
  - { name: server3, address: 192.0.2.13, roles: [control-plane] }
  - { name: agent1, address: 192.0.2.21, roles: [worker] }
  - { name: agent2, address: 192.0.2.22, roles: [worker] }
  - { name: agent3, address: 192.0.2.23, roles: [worker] }
endpoint:
  mode: vip
  address: 192.0.2.100
network:
  pods: 10.42.0.0/16
  services: 10.43.0.0/16
  # K3s's own Flannel. With calico or cilium, that is turned off.
  cni: flannel
