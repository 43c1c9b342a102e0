# yaml-language-server: $schema=../schema/cluster.schema.json
# Three control planes, which carry etcd and survive the loss of any one, and three workers.
apiVersion: keelson/v1
name: prod
kubernetes:
  version: 1.36.4
ssh:
  user: root
  identityFile: ~/.ssh/id_ed25519
hosts:
  - { name: cp1, address: 192.0.2.11, roles: [control-plane] }
  - { name: cp2, address: 192.0.2.12, roles: [control-plane] }
  - { name: cp3, address: 192.0.2.13, roles: [control-plane] }
  - { name: w1, address: 192.0.2.21, roles: [worker] }
  - { name: w2, address: 192.0.2.22, roles: [worker] }
  - name: gpu1
    address: 192.0.2.23
    roles: [worker]
    labels:
      example.com/accelerator: gpu
    taints:
      - { key: example.com/accelerator, value: gpu, effect: NoSchedule }
network:
  pods: 10.244.0.0/16
  services: 10.96.0.0/12
  cni: calico
addons:
  - name: metrics-server
  - name: traefik
kubelet:
  config:
    maxPods: 200
