apiVersion: v2
name: runledger
description: A history server for Ray
version: 0.2.0
appVersion: 0.2.0
