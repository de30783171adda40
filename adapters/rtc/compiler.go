package rtc

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"
	"unsafe"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/ur/driver"
)

// A vendor says how to find one compiler. The two have the same functions but for a prefix.
type vendor struct {
	prefix   string
	variable string
	search   func() []string
}

type compiler struct {
	prefix  string
	library ffi.Library
}

// The results that both compilers share.
const (
	invalidOption     = 5
	compilationFailed = 6
)

// load returns the first compiler for which suits gives no error. It opens no library after that one.
func (v *vendor) load(suits func(*compiler) error) (*compiler, error) {
	paths := []string{os.Getenv(v.variable)}
	if paths[0] == "" {
		paths = v.search()
	}
	var missing error
	var unsuited []string
	var seen []ffi.Library // one library often has several paths
	for _, path := range paths {
		library, err := ffi.Open(path)
		missing = cmp.Or(missing, err)
		if err != nil || slices.Contains(seen, library) {
			continue
		}
		c := &compiler{v.prefix, library}
		if err = suits(c); err == nil {
			return c, nil
		}
		seen, unsuited = append(seen, library), append(unsuited, path+": "+err.Error())
	}
	if unsuited != nil {
		return nil, driver.Errorf(driver.ErrUnsupportedVersion, "no %s suits the device (%s); install one that does, or name its file in %s", v.prefix, strings.Join(unsuited, "; "), v.variable)
	}
	return nil, driver.Errorf(driver.ErrLibraryNotFound, "no %s in %s (%v); install it, or name its file in %s", v.prefix, strings.Join(paths, ", "), missing, v.variable)
}

// invoke calls a function whose arguments are each an unsafe.Pointer or a uintptr.
func (c *compiler) invoke(name string, args ...any) (uintptr, error) {
	proc := c.library.Find(c.prefix + name)
	if !proc.Found() {
		return 0, driver.Errorf(driver.ErrSymbolNotFound, "the library lacks %s", proc.Name)
	}
	frame := ffi.NewFrame(&proc, len(args))
	defer frame.Release()
	for i, arg := range args {
		if pointer, ok := arg.(unsafe.Pointer); ok {
			frame.Args[i] = frame.Hold(pointer)
		} else {
			frame.Args[i] = arg.(uintptr)
		}
	}
	frame.Run()
	return frame.Returned(), nil
}

// call is invoke for a function that returns a result code.
func (c *compiler) call(name string, args ...any) error {
	returned, err := c.invoke(name, args...)
	code := int(int32(returned))
	if err != nil || code == 0 {
		return err
	}
	text, _ := c.invoke("GetErrorString", uintptr(code)) // the number alone will do
	results := map[int]driver.Result{invalidOption: driver.ErrInvalidValue, compilationFailed: driver.ErrProgramBuildFailure}
	return &driver.Error{Result: cmp.Or(results[code], driver.ErrUnknown), Detail: c.prefix + name, VendorCode: code, VendorName: ffi.TextAt(text)}
}

// compile returns the output that the functions Get<output>Size and Get<output> give.
func (c *compiler) compile(source string, options []string, output string) (image []byte, err error) {
	const none = uintptr(0)
	program := new(uintptr)
	if err := c.call("CreateProgram", unsafe.Pointer(program), ffi.CString(source), ffi.CString("source"), none, none, none); err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, c.call("DestroyProgram", unsafe.Pointer(program))) }()
	list := make([]unsafe.Pointer, len(options))
	for i, option := range options {
		list[i] = ffi.CString(option)
	}
	err = c.call("CompileProgram", *program, uintptr(len(list)), unsafe.Pointer(unsafe.SliceData(list)))
	if err == nil {
		return c.fetch(*program, output)
	}
	if failed, ok := errors.AsType[*driver.Error](err); ok {
		log, _ := c.fetch(*program, "ProgramLog") // the failed build is the news
		failed.BuildLog = ffi.Text(log)
	}
	return nil, err
}

func (c *compiler) fetch(program uintptr, what string) ([]byte, error) {
	size := new(uintptr)
	if err := c.call("Get"+what+"Size", program, unsafe.Pointer(size)); err != nil {
		return nil, err
	}
	if *size == 0 {
		return nil, driver.Errorf(driver.ErrInvalidValue, "with these options %s makes no %s", c.prefix, what)
	}
	data := make([]byte, *size+1) // hipRTC's size leaves out the NUL of a log
	return data[:*size], c.call("Get"+what, program, unsafe.Pointer(&data[0]))
}
