apiVersion: v2
name: wattbridge
description: Watts and joules for each pod on NVIDIA GPUs, with alerts and a monthly bill
type: application
version: 0.1.0
kubeVersion: ">=1.27.0-0"
