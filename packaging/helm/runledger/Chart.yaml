apiVersion: v2
name: runledger
description: A history server for Ray
version: 0.1.0
appVersion: 0.1.0
