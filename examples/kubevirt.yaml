# Three servers and a pool of workers, as virtual machines on a cluster that runs KubeVirt. See docs/machines.md.
apiVersion: keelson/v1
name: apps
kubernetes: { version: 1.36.4 }
ssh: { user: ops }

machines:
  server:
    kubevirt: &common
      kubeconfig: metal.kubeconfig
      namespace: vms
      cpus: 2
      memory: 8Gi
      image: { url: https://images.example.net/debian-13-genericcloud-amd64.qcow2 }
      disk: 50Gi
      storageClass: local-path
      network: { ovs: ovsbr1, prefix: 24, gateway: 192.0.2.1, nameservers: [192.0.2.1] }
      cloudInit:
        authorizedKeys:
          - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA put-your-own-key-here
  worker:
    kubevirt:
      <<: *common
      cpus: 4
      memory: 16Gi

# A member's address cannot change, so the servers have fixed ones.
hosts:
  - { name: cp1, address: 192.0.2.11, machine: server, roles: [control-plane] }
  - { name: cp2, address: 192.0.2.12, machine: server, roles: [control-plane] }
  - { name: cp3, address: 192.0.2.13, machine: server, roles: [control-plane] }

# worker-1 and worker-2, with addresses from DHCP.
pools:
  - { name: worker, count: 2, machine: worker, roles: [worker] }
