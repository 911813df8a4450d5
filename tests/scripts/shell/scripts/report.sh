#!/bin/bash
echo "report $* from $(basename "$(dirname "$0")")"
