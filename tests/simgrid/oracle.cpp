// Asks SimGrid about the platform file given as the argument, and prints its answers as JSON lines.
// Each line of the input is `route FROM TO`, or `sample TIME` for the state of every host and link.
#include <simgrid/s4u.hpp>

#include <cstdio>
#include <iostream>
#include <sys/wait.h>
#include <unistd.h>

namespace sg = simgrid::s4u;

static void print_route(const std::string& from, const std::string& to)
{
  std::vector<sg::Link*> links;
  double latency = 0;
  sg::Host::by_name(from)->route_to(sg::Host::by_name(to), links, &latency);
  std::printf(R"({"latency_s": %.17g, "links": [)", latency);
  for (size_t i = 0; i < links.size(); i++) {
    bool is_shared = links[i]->get_sharing_policy() != sg::Link::SharingPolicy::FATPIPE;
    std::printf(R"(%s["%s", %.17g, %s])", i ? ", " : "", links[i]->get_cname(), links[i]->get_bandwidth(),
                is_shared ? "true" : "false");
  }
  std::printf("]}\n");
}

// SimGrid throws or aborts where there is no route, so a child process asks.
static void print_route_or_null(const std::string& from, const std::string& to)
{
  std::fflush(stdout);
  if (fork() == 0) {
    std::set_terminate([] { _exit(1); });
    alarm(10);
    print_route(from, to);
    std::fflush(stdout);
    _exit(0);
  }
  int status = 0;
  wait(&status);
  if (status != 0)
    std::printf("null\n");
}

static void print_sample(const sg::Engine& engine, double time)
{
  engine.run_until(time);
  std::printf(R"({"at": %.17g, "hosts": {)", time);
  const char* comma = "";
  for (const auto* host : engine.get_all_hosts()) {
    double speed = host->is_on() ? host->get_speed() * host->get_available_speed() : 0;
    std::printf(R"(%s"%s": %.17g)", std::exchange(comma, ", "), host->get_cname(), speed);
  }
  std::printf(R"(}, "links": {)");
  comma = "";
  for (const auto* link : engine.get_all_links())
    if (link->get_name() != "__loopback__")
      std::printf(R"(%s"%s": [%.17g, %.17g])", std::exchange(comma, ", "), link->get_cname(),
                  link->is_on() ? link->get_bandwidth() : 0, link->get_latency());
  std::printf("}}\n");
}

int main(int argc, char** argv)
{
  sg::Engine engine(&argc, argv);
  engine.load_platform(argv[1]);
  engine.seal_platform();
  std::string question, from, to;
  for (double time; std::cin >> question;) {
    if (question == "route" && std::cin >> from >> to)
      print_route_or_null(from, to);
    else if (std::cin >> time)
      print_sample(engine, time);
  }
}
