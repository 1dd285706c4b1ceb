// The order in which filters, finally blocks and handlers run, and what they see.
// stress: yes
Trace(() =>
{
    try { try { Throw("a"); } finally { Log("finally"); } }
    catch (Exception) when (Log("first filter", false)) { Log("wrong"); }
    catch (Exception error) when (Log("second filter")) { Log("caught " + error.Message); }
});
Trace(() =>
{
    try { Throw("outer"); }
    catch (Exception) when (ThrowsInside()) { Log("wrong"); }
    catch (Exception error) { Log(error.Message); }
});
Trace(() =>
{
    try { try { Throw("lost"); } finally { Throw("replacement"); } }
    catch (Exception error) when (Log("sees " + error.Message)) { Log(error.Message); }
});
Trace(() =>
{
    try { Throw("kept"); }
    catch { try { Throw("nested"); } catch { Churn(); Log("inner"); } throw; }
    finally { try { Throw("in finally"); } catch (Exception error) { Log(error.Message); } }
});
Trace(() =>
{
    for (int turn = 0; turn < 4; turn++)
        try
        {
            try { if (turn == 0) continue; if (turn == 1) Throw("x"); if (turn == 2) goto done; }
            finally { Log("inner " + turn); }
        }
        catch { continue; }
        finally { Log("outer " + turn); }
    done: Log("done");
});
Trace(() => Log(Locals()));
Trace(() => Unwind(3));
Trace(() => { Catch<ArgumentException>(new ArgumentNullException()); Catch<FormatException>(new Exception("passes")); });

static string Locals()
{
    (string text, long count, double real) = (Fresh("before"), 1, 0.5);
    try { text = Fresh("during"); count++; real *= 3; Throw("x"); count = 100; }
    catch when ((count *= 10) > 0 && Log(text += "+filter")) { Churn(); real += count; }
    return text + " " + count + " " + real;
}

static void Unwind(int depth)
{
    string name = Fresh("frame" + depth);
    try { if (depth == 0) Throw("bottom"); Unwind(depth - 1); }
    catch when (Log(name + "?", false)) { }
    finally { Log(name); }
}

static void Catch<T>(Exception error) where T : Exception { try { throw error; } catch (T) { Log(typeof(T).Name); } }
static bool ThrowsInside() { try { Throw("in filter"); return true; } finally { Log("filter's finally"); } }
static void Throw(string message) => throw new InvalidOperationException(Fresh(message));
static bool Log(string step, bool result = true) { Churn(); Console.Write(step + "; "); return result; }

static void Trace(Action body)
{
    try { body(); Console.WriteLine("returned"); }
    catch (Exception error) { Console.WriteLine("threw " + error.Message); }
}
