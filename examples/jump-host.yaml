# yaml-language-server: $schema=../schema/cluster.schema.json
# A user other than root, with passwords, behind a jump host. SSH uses a management network.
apiVersion: keelson/v1
name: office
kubernetes: { version: 1.36.4 }
ssh:
  user: ops
  password: { env: OPS_PASSWORD }
  sudoPassword: { file: sudo-password.txt }
  jump: { host: bastion.example.net, user: ops, port: 2222 }
hosts:
  - { name: n1, address: 192.0.2.11, roles: [control-plane, worker], ssh: { host: 198.51.100.11 } }
  - { name: n2, address: 192.0.2.12, roles: [control-plane, worker], ssh: { host: 198.51.100.12 } }
  - { name: n3, address: 192.0.2.13, roles: [control-plane, worker], ssh: { host: 198.51.100.13 } }
network: { cni: bridge }
