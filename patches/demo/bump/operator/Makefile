KUBECTL_VERSION := v1.31.0
NODE_IMAGE := example.com/node:v1.31.2
