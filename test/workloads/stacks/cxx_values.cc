#include <functional>
#include <map>
#include <string>
#include <unistd.h>
#include <vector>

struct Named {
    std::string name = "a mesh with a long name";
};

struct Mesh : Named {
    std::vector<double> cells{1.5, 2.5};
};

static void solve(const Mesh &mesh, const std::map<std::string, std::vector<int>> *groups, int size)
{
    std::vector<int> none, many(1000, 7);
    std::string empty;
    const Named *named = &mesh;
    std::function<int()> callback = getpid;
    short sized[size];
    for (int i = 0; i < size; i++)
        sized[i] = -i;
    while (!groups && !named->name.empty() && sized[1])
        pause();
}

int main()
{
    solve(Mesh(), nullptr, 3);
}
