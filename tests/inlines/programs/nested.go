// As nested.c.
package main

var sink int32

func innermost() {
	sink = sink*sink ^ 0x5eed // in innermost
}

func middle() {
	innermost() // in middle
}

//go:noinline
func real() {
	middle() // in real
}

func main() {
	real() // in main
}
