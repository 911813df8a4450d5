greet() { echo "hello $1 from $(basename "${BASH_SOURCE[0]}")"; }
