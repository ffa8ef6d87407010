module example.com/operator

go 1.20

require k8s.io/client-go v0.31.0
