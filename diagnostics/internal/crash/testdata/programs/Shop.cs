// Crashes in the way that its argument names.
using System;
using System.Threading.Tasks;

namespace Shop;

static class Program
{
    static int ParseAmount(string text) => int.Parse(text);
    static int Descend(int depth) => Descend(depth + 1) + 1;

    static async Task NotifyBank(string id)
    {
        await Task.Yield();
        throw new TimeoutException("transfer " + id);
    }

    static void Pay(string id)
    {
        try { ParseAmount(id); }
        catch (FormatException e) { throw new InvalidOperationException("payment\nfailed", e); }
    }

    static void Main(string[] args)
    {
        switch (args[0])
        {
            case "inner": Pay(args[1]); break;
            case "members": Task.WaitAll(NotifyBank(args[1]), NotifyBank(args[1])); break;
            case "overflow": Descend(0); break;
            case "failfast": Environment.FailFast("ledger " + args[1]); break;
            default:
                try { Pay(args[1]); } catch (Exception e) { Console.WriteLine("payment failed: " + e); }
                break;
        }
    }
}
