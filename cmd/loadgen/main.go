// Loadgen drives a Sash pipeline with generated or recorded events, and reports
// its throughput, latency and results.
//
// Usage:
//
//	loadgen [run] [flags]
//	loadgen replay [flags] FILE
//	loadgen sample [flags]
//
// See loadgen --help, and docs/loadgen.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/sash/sash/cmd/loadgen/internal/console"
)

// The exit codes.
const (
	exitOK          = 0
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// errInterrupted ends a command whose summary has already said so.
var errInterrupted = errors.New("interrupted")

// usageError is a fault in the command line.
type usageError struct{ error }

// command is one invocation.
type command struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	fault          func() int // see load.Config.Fault
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // the first signal drains, and a second ends the process
	signal.Ignore(syscall.SIGPIPE)
	os.Exit(command{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}.main(ctx, os.Args[1:]))
}

func (c command) main(ctx context.Context, args []string) int {
	name := "run"
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		name, args = args[0], args[1:]
	}
	var err error
	help := "loadgen --help"
	switch name {
	case "run":
		err = c.run(ctx, args)
	case "replay":
		err, help = c.replay(ctx, args), "loadgen replay --help"
	case "sample":
		err, help = c.sample(ctx, args), "loadgen sample --help"
	case "help":
		return c.main(ctx, append(args, "--help"))
	default:
		err = usageError{fmt.Errorf("no command %q: want run, replay or sample", name)}
	}
	switch {
	case err == nil, errors.Is(err, pflag.ErrHelp), isClosedPipe(err):
		return exitOK
	case errors.Is(err, errInterrupted):
		return exitInterrupted
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		fmt.Fprintln(c.stderr, "loadgen:", console.Text(line))
	}
	if errors.As(err, new(usageError)) {
		fmt.Fprintf(c.stderr, "See %s.\n", help)
		return exitUsage
	}
	return exitFailure
}

// isClosedPipe reports whether the reader of standard output has had enough.
func isClosedPipe(err error) bool {
	const windowsBrokenPipe, windowsNoData = syscall.Errno(109), syscall.Errno(232)
	failed, ok := errors.AsType[*os.PathError](err)
	return ok && failed.Path == os.Stdout.Name() && (errors.Is(err, syscall.EPIPE) ||
		runtime.GOOS == "windows" && (errors.Is(err, windowsBrokenPipe) || errors.Is(err, windowsNoData)))
}

// parse reads the flags, and answers --help and --version with pflag.ErrHelp.
func (c command) parse(flags *pflag.FlagSet, help string, args []string) error {
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	wantsHelp := flags.BoolP("help", "h", false, "show this text")
	wantsVersion := flags.Bool("version", false, "show the version")
	switch err := flags.Parse(args); {
	case err != nil:
		return usageError{err}
	case *wantsHelp:
		const switchHint = "[=true|false]"
		fmt.Fprint(c.stdout, help, "\nFlags:\n", strings.ReplaceAll(flags.FlagUsagesWrapped(100), switchHint, strings.Repeat(" ", len(switchHint))))
	case *wantsVersion:
		fmt.Fprintln(c.stdout, "loadgen", version(), runtime.Version(), runtime.GOOS+"/"+runtime.GOARCH)
	default:
		return nil
	}
	return pflag.ErrHelp
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
