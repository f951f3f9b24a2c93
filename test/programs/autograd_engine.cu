// Host code only: a stand-in for libtorch_cpu.so, with the symbols of its autograd engine and the
// start of its nodes. With -DSHARED_NODES it is as in PyTorch 2.11, and else as in 2.13.
#include <atomic>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <thread>

namespace at
{
namespace sequence_number
{
uint64_t get_and_increment()
{
    static thread_local uint64_t count;
    return count++;
}
} // namespace sequence_number

struct RecordFunction {
    static uint64_t currentThreadId();
};

uint64_t RecordFunction::currentThreadId()
{
    static std::atomic<uint64_t> count;
    static thread_local const uint64_t id = ++count;
    return id;
}
} // namespace at

namespace torch
{
namespace autograd
{
struct GraphTask {
};
struct InputBuffer {
};
struct ReadyQueue {
};

struct Node {
    virtual ~Node() = default;
#ifdef SHARED_NODES
    std::weak_ptr<Node> self;
#else
    uint64_t references = 1;
#endif
    uint64_t number = at::sequence_number::get_and_increment();
    uint64_t depth = 0;
    bool has_parent = false;
    uint64_t thread = at::RecordFunction::currentThreadId();
    void (*work)() = nullptr;
};

namespace generated
{
struct GatherBackward0 : Node {
};
} // namespace generated

struct Engine {
    void compute_dependencies(Node *root, GraphTask &task, uint64_t first_depth);
    void evaluate_function(std::shared_ptr<GraphTask> &task, Node *node, InputBuffer &inputs,
                           const std::shared_ptr<ReadyQueue> &queue);
    void execute_with_graph_task(const std::shared_ptr<GraphTask> &task, std::shared_ptr<Node> root,
                                 InputBuffer &&inputs);
};

void Engine::compute_dependencies(Node *, GraphTask &, uint64_t) {}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): it is a member in PyTorch
void Engine::evaluate_function(std::shared_ptr<GraphTask> &, Node *node, InputBuffer &,
                               const std::shared_ptr<ReadyQueue> &)
{
    if (!node->work)
        throw std::runtime_error("a node failed");
    node->work();
}

#ifdef SHARED_NODES
void Engine::execute_with_graph_task(const std::shared_ptr<GraphTask> &, std::shared_ptr<Node>,
                                     InputBuffer &&)
{
}
#endif

extern "C" Node *make_node(void (*work)())
{
    Node *const node = new generated::GatherBackward0;
    node->work = work;
    return node;
}

extern "C" bool run_backward(Node *node, bool on_own_thread)
{
    Engine engine;
    InputBuffer inputs;
    auto task = std::make_shared<GraphTask>();
    bool has_failed = false;
    const auto run = [&] {
        try {
            engine.evaluate_function(task, node, inputs, nullptr);
        } catch (const std::runtime_error &) {
            has_failed = true;
        }
    };
    engine.compute_dependencies(node, *task, 0);
    if (on_own_thread)
        std::thread(run).join();
    else
        run();
    return has_failed;
}
} // namespace autograd
} // namespace torch
