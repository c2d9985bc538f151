// Command alphabet runs Trident's founding example: a source cycles through
// letters in batches of three, and each window's letters are joined and printed.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch/stream"
	"github.com/sash/sash/window"
)

var alphabet = strings.Fields("A B E F C D G H I J K L M N O P Q R")

func main() {
	specs := []window.Spec{
		window.TumblingCount(3),
		window.SlidingCount(10, 3),
		window.TumblingDuration(100 * time.Millisecond),
		window.SlidingDuration(300*time.Millisecond, 100*time.Millisecond),
	}
	flag.Func("window", "run only this `spec`, such as 3, 10/3, 100ms or 300ms/100ms", func(text string) error {
		specs = specs[:1]
		return specs[0].Set(text)
	})
	if flag.Parse(); flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "unexpected argument %q: give a window as -window SPEC\n", flag.Arg(0))
		os.Exit(2)
	}
	for _, spec := range specs {
		if err := run(context.Background(), os.Stdout, spec); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}

func run(ctx context.Context, out io.Writer, spec window.Spec) error {
	fmt.Fprintf(out, "window %v\n", spec)
	show := func(r window.Result[struct{}, string]) {
		if r.Partial {
			r.Value += " (partial)"
		}
		fmt.Fprintln(out, r.Value)
	}
	letters := stream.From(stream.Fixed(3, alphabet...).Cycle().Take(30).Every(50 * time.Millisecond))
	return stream.Window(letters, spec, aggregate.Concat()).Peek(show).Run(ctx)
}
