// Command merge writes schema/builtin.json from the pinned sources. It runs at the top of the checkout.
package main

import (
	"log"
	"os"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/pinned"
)

func main() {
	data, err := pinned.Merged()
	if err == nil {
		err = os.WriteFile("schema/builtin.json", data, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
