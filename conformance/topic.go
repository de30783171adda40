package conformance

import (
	"time"

	"github.com/onsi/ginkgo/v2/types"
)

const (
	labelMultiGPU         = "multi-gpu"
	labelP2P              = "p2p"
	labelIPC              = "ipc"
	labelVirtualMemory    = "virtual-memory"
	labelRDMA             = "rdma"
	labelInvalidArguments = "invalid-arguments"
)

// moment is how long a spec gives something that must not happen.
const moment = 20 * time.Millisecond

func allTopics() []*topic {
	return []*topic{
		newTopic("Info", infoSpecs),
		newTopic("Arguments", argumentSpecs, labelInvalidArguments),
		newTopic("Capabilities", capabilitySpecs),
		newTopic("Memory", memorySpecs),
		newTopic("Copies", copySpecs),
		newTopic("Fills", fillSpecs),
		newTopic("Slices", sliceSpecs),
		newTopic("Queues", queueSpecs),
		newTopic("Busy queues", busySpecs),
		newTopic("Events", eventSpecs),
		newTopic("Programs", programSpecs),
		newTopic("Launches", launchSpecs),
		newTopic("Prepared launches", preparedSpecs),
		newTopic("Scheduling", schedulingSpecs),
		newTopic("Peer access", peerSpecs, labelP2P),
		newTopic("Peer copies", peerCopySpecs, labelP2P),
		newTopic("Peer kernels", peerKernelSpecs, labelP2P),
		newTopic("Pointers", pointerSpecs),
		newTopic("IPC", ipcSpecs, labelIPC),
		newTopic("Counters", counterSpecs),
		newTopic("Host functions", hostFunctionSpecs),
		newTopic("IPC events", ipcEventSpecs, labelIPC),
		newTopic("Virtual memory", virtualSpecs, labelVirtualMemory),
		newTopic("Sharing", sharingSpecs, labelVirtualMemory, labelIPC),
		newTopic("RDMA", rdmaSpecs, labelRDMA),
		newTopic("Pools", poolSpecs),
		newTopic("Operands", operandSpecs),
		newTopic("Command buffers", commandBufferSpecs),
		newTopic("Random commands", randomSpecs),
		newTopic("Threads", threadSpecs),
		newTopic("Native handles", nativeSpecs),
		newTopic("Native commands", nativeCommandSpecs),
		newTopic("Capture", captureSpecs),
		newTopic("Scattered copies", blockSpecs),
		newTopic("Lifetimes", lifetimeSpecs),
		newTopic("Errors", failureSpecs),
		newTopic("Reports", reportSpecs),
	}
}

// topic collects specs as data, so that their names are known before Ginkgo runs.
type topic struct {
	name   string
	labels []string
	specs  []*spec
}

type spec struct {
	text     string
	name     string // the topic and the text
	labels   []string
	body     func(*rig)
	far      func(*rig) // what the second process does, if there is one
	location types.CodeLocation
}

func newTopic(name string, collect func(*topic), labels ...string) *topic {
	t := &topic{name: name, labels: labels}
	collect(t)
	return t
}

// it adds a spec. Its rig has one device, or up to four with labelMultiGPU. The body
// asserts only on its own goroutine, where a known failure can be caught.
func (t *topic) it(text string, body func(*rig), labels ...string) { t.add(text, labels, body) }

// multi adds a spec that needs two devices.
func (t *topic) multi(text string, body func(*rig), labels ...string) {
	t.add(text, append(labels, labelMultiGPU), body)
}

func (t *topic) add(text string, labels []string, body func(*rig)) *spec {
	sp := &spec{text: text, name: t.name + " " + text, labels: labels, body: body, location: types.NewCodeLocation(2)}
	t.specs = append(t.specs, sp)
	return sp
}
