// Command topospread writes, checks and simulates Kubernetes pod topology spread constraints.
package main

import (
	"os"

	"github.com/topospread/topospread/internal/cli"
)

func main() {
	os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
