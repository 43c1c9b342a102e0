# yaml-language-server: $schema=../schema/cluster.schema.json
# One machine, with Keelson running on it. More control planes can be added later.
apiVersion: keelson/v1
name: home
kubernetes: { version: 1.36.4 }
hosts:
  - { name: box, address: 192.0.2.10, roles: [control-plane, worker], ssh: { local: true } }
network: { cni: bridge }
